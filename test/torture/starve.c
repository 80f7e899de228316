/*
 * Linked with --wrap into the sanitized crew, where no two allocations share a block. With
 * STARVE_FROM=N, the Nth request for memory and all later ones are refused. Each process that is
 * refused adds a byte to the file STARVE_LOG.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static bool refused(void)
{
	static long count, from = -1;
	if (from < 0) {
		const char *setting = getenv("STARVE_FROM");
		from = setting ? strtol(setting, NULL, 10) : 0;
	}
	if (!from || ++count < from)
		return false;
	const char *log = count == from ? getenv("STARVE_LOG") : NULL;
	int fd = log ? open(log, O_WRONLY | O_CREAT | O_APPEND, 0600) : -1;
	if (fd >= 0 && (write(fd, "x", 1) != 1 || close(fd)))
		abort();
	errno = ENOMEM;
	return true;
}

#define WRAP(name, refusal, parameters, arguments)                      \
	void *__real_##name parameters;                                 \
	void *__wrap_##name parameters;                                 \
	void *__wrap_##name parameters                                  \
	{                                                               \
		return refused() ? (refusal) : __real_##name arguments; \
	}

WRAP(malloc, NULL, (size_t size), (size))
WRAP(realloc, NULL, (void *p, size_t size), (p, size))
WRAP(mmap, MAP_FAILED, (void *p, size_t size, int protection, int flags, int fd, off_t offset),
     (p, size, protection, flags, fd, offset))
WRAP(mremap, MAP_FAILED, (void *p, size_t old, size_t size, int flags), (p, old, size, flags))
