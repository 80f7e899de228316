/* RELRO: making the program's tables of pointers read-only once start-up has filled them in. */
#ifndef BASE_RELRO_H
#define BASE_RELRO_H

/*
 * A dynamic loader does this, but static musl does not; doing it twice is harmless. If the system
 * refuses, a warning goes to standard error and the program can go on.
 */
void relro_protect(void);

#endif
