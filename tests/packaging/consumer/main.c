/* main.c - a program that has the library linked in. */
#include <stdio.h>

#include "plugin.h"

int main(void)
{
    printf("largest=%u\n", (unsigned)largest_priority());
    return 0;
}
