/* Coroutines: stacks that take turns on the one thread. Only wait.c switches between them. */
#ifndef BASE_FIBER_H
#define BASE_FIBER_H

typedef struct Fiber Fiber;

Fiber *fiber_current(void);
/* `body` starts at the first switch to the fiber and must not return. NULL: no memory. */
Fiber *fiber_new(void (*body)(void));
void fiber_switch(Fiber *to);

#endif
