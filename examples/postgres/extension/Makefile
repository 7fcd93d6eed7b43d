# pg_invalcore, built with PGXS here or from an empty folder:
#
#     make -f CHECKOUT/examples/postgres/extension/Makefile [PG_CONFIG=...]

EXTENSION = pg_invalcore
DATA = pg_invalcore--1.0.sql
MODULE_big = pg_invalcore

here := $(dir $(lastword $(MAKEFILE_LIST)))
checkout := $(here)../../..

GLUE = icpg_base icpg_buffers icpg_callbacks icpg_messages \
	icpg_relfilenumber icpg_txn_queue
OWN = pg_invalcore benchmark benchmark_heaps benchmark_tables buffers \
	callbacks gate messages relfilenumber scanhint shared_memory transactions \
	watermark
# Only the benchmark needs these.
STAND_INS = binary_heap chained_table pairing_heap
OBJS = $(addsuffix .o,invalcore $(GLUE) $(OWN) $(STAND_INS))

PG_CPPFLAGS = -I$(here)../glue -I$(checkout)/bench
EXTRA_CLEAN = invalcore.c invalcore.h
VPATH = $(here)
vpath %.c $(here)../glue $(wildcard $(checkout)/bench/*/baselines)

PG_CONFIG ?= pg_config
PYTHON3 ?= python3
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

$(STAND_INS:=.o): override CFLAGS += -fvisibility=hidden

# An extension of your own would keep these two files in its repository.
invalcore.c: $(wildcard $(checkout)/src/*/* $(checkout)/include/invalcore/*)
	$(PYTHON3) $(checkout)/tools/amalgamate.py . \
		--prefix pg_invalcore_ --prelude postgres.h

$(OBJS) $(OBJS:.o=.bc): invalcore.c $(wildcard $(here)*.h $(here)../glue/*.h)
