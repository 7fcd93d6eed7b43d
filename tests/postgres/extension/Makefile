# pg_invalcore, built with PGXS here or from an empty folder:
#
#     make -f CHECKOUT/tests/postgres/extension/Makefile [PG_CONFIG=...]

EXTENSION = pg_invalcore
DATA = pg_invalcore--1.0.sql
MODULE_big = pg_invalcore

here := $(dir $(lastword $(MAKEFILE_LIST)))
checkout := $(here)../../..
glue := $(checkout)/examples/postgres/glue

GLUE = icpg_base icpg_buffers icpg_callbacks icpg_messages \
	icpg_relfilenumber icpg_txn_queue
OWN = pg_invalcore buffers callbacks gate messages relfilenumber scanhint \
	shared_memory transactions watermark
OBJS = $(addsuffix .o,invalcore $(GLUE) $(OWN))

PG_CPPFLAGS = -I$(glue)
EXTRA_CLEAN = invalcore.c invalcore.h invalcore
VPATH = $(here)
vpath %.c $(glue)

PG_CONFIG ?= pg_config
PYTHON3 ?= python3
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

# An extension of your own would keep these two files in its repository.
invalcore.c: $(wildcard $(checkout)/src/*/* $(checkout)/include/invalcore/*)
	$(PYTHON3) $(checkout)/tools/amalgamate.py . \
		--prefix pg_invalcore_ --prelude postgres.h

$(OBJS) $(OBJS:.o=.bc): invalcore.c $(wildcard $(here)*.h $(glue)/*.h)
