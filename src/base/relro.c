/*
 * Constants that hold pointers must be writable while a position-independent program starts. The
 * linker gathers them in one range, and names it in the program header PT_GNU_RELRO.
 */
#include "base/relro.h"

#include <errno.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static uintptr_t page_start(uintptr_t address)
{
	return address - address % getauxval(AT_PAGESZ);
}

static void warn(const char *reason)
{
	const char *pieces[] = { "crew: warning: cannot make its constants read-only: ", reason,
		                 "\n" };
	for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++)
		if (write(STDERR_FILENO, pieces[i], strlen(pieces[i])) < 0)
			return;
}

/* The linker keeps variables off the range's first page, and ends the range with a page. */
static int protect(struct dl_phdr_info *program, size_t size, void *context)
{
	(void)size;
	(void)context;
	for (size_t i = 0; i < program->dlpi_phnum; i++) {
		const ElfW(Phdr) *header = &program->dlpi_phdr[i];
		if (header->p_type != PT_GNU_RELRO)
			continue;
		uintptr_t address = program->dlpi_addr + header->p_vaddr;
		uintptr_t start = page_start(address);
		uintptr_t end = page_start(address + header->p_memsz);
		if (mprotect((void *)start, end - start, PROT_READ) < 0)
			warn(strerror(errno));
	}
	return 1; /* Stop: the program comes first, and any library is the loader's business. */
}

void relro_protect(void)
{
	dl_iterate_phdr(protect, NULL);
}
