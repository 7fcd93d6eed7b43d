# Toolchain for Debian's cross compilers. CROSS is aarch64, i686 or s390x;
# tests run under qemu-user.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CROSS)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${CROSS})
set(CMAKE_C_COMPILER ${CROSS}-linux-gnu-gcc)

string(REPLACE i686 i386 qemu qemu-${CROSS})
set(root /usr/${CROSS}-linux-gnu)
# The search path keeps the host's own 32-bit libc, if it has one, out of it.
set(CMAKE_CROSSCOMPILING_EMULATOR ${qemu} -L ${root} -E LD_LIBRARY_PATH=${root}/lib)
