/* This goes at the top of lookups.c, because cgo does not allow the flag -fno-tree-slp-vectorize. Without it, GCC pairs
 * two words in a vector right after they were stored one by one, which stalls the CPU. */
#ifndef __clang__
#pragma GCC optimize("no-tree-slp-vectorize")
#endif
