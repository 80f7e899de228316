/*
 * The bytes, and then a checksum for each block of them. It is read and not mapped, since a mapped
 * file that is cut short kills its reader.
 */
#include "retrieval/cache_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "retrieval/cache_folder.h"

#define BLOCK ((size_t)4096)
#define SUM sizeof(uint64_t)
#define LARGEST_WRITE (64 * KIB)

typedef uint64_t __attribute__((may_alias, aligned(1))) Unaligned;

/* Eight bytes at a step, where str_hash takes one. */
uint64_t cache_checksum(uint64_t seed, Str bytes)
{
	const uint64_t golden_ratio = 0x9E3779B97F4A7C15;
	size_t at = 0;
	for (; at + SUM <= bytes.n; at += SUM) {
		seed = (seed ^ *(const Unaligned *)(bytes.p + at)) * golden_ratio;
		seed ^= seed >> 32;
	}
	return str_hash(seed + at, str_skip(bytes, at));
}

static uint64_t sum_of(uint64_t stamp, size_t number, Str from_block)
{
	return cache_checksum(stamp + number, str_head(from_block, BLOCK));
}

/*
 * For one long write the kernel takes huge pages, which a virtual machine must mostly ask its host
 * for. That is four times as slow as reusing the small pages that were just freed.
 */
static bool write_in_pieces(int fd, Str bytes)
{
	for (size_t at = 0; at < bytes.n; at += LARGEST_WRITE)
		if (!file_write_all(fd, str_head(str_skip(bytes, at), LARGEST_WRITE)))
			return false;
	return true;
}

/* It is not synced: what a power cut spoils fails its checksum. */
const Fault *cache_file_write(Arena *a, Str path, uint64_t stamp, Str bytes)
{
	TRY(cache_make_room(a, path));
	size_t blocks = (bytes.n + BLOCK - 1) / BLOCK;
	uint64_t *sums = NEW(a, uint64_t, blocks);
	for (size_t i = 0; i < blocks; i++)
		sums[i] = sum_of(stamp, i, str_skip(bytes, i * BLOCK));

	const char *target = path_z(a, path_name(path));
	int folder = open(path_z(a, path_folder(path)), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	StagedFile file = { .folder = folder, .fd = -1 };
	bool written = folder >= 0 && file_stage(a, &file, S_IRUSR | S_IWUSR) &&
	               write_in_pieces(file.fd, bytes) &&
	               file_write_all(file.fd, (Str){ (const char *)sums, blocks * SUM }) &&
	               renameat(folder, file.name, folder, target) == 0;
	const Fault *f =
		written ? NULL : fault_errno(a, FAULT_CONFIG, "cannot write %.*s", FMT(path));
	if (written)
		file_close(&file.fd);
	staged_file_close(&file);
	return f;
}

CacheFile cache_file_open(Arena *a, Str path, uint64_t stamp)
{
	CacheFile file = { .stamp = stamp };
	file.fd = open(path_z(a, path), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat info;
	if (file.fd < 0 || fstat(file.fd, &info) || info.st_size > INT32_MAX)
		return file;
	size_t total = (size_t)info.st_size;
	size_t blocks = (total + BLOCK + SUM - 1) / (BLOCK + SUM);
	file.size = total - MIN(total, blocks * SUM);
	return file;
}

static void *read_exactly(Arena *a, int fd, size_t offset, size_t size)
{
	void *bytes = arena_bytes(a, size);
	return pread(fd, bytes, size, (off_t)offset) == (ssize_t)size ? bytes : NULL;
}

const void *cache_file_read(Arena *a, const CacheFile *file, size_t offset, size_t size)
{
	if (offset > file->size || size > file->size - offset)
		return NULL;
	size_t first = offset / BLOCK;
	size_t blocks = (offset + size + BLOCK - 1) / BLOCK - first;
	size_t length = MIN(blocks * BLOCK, file->size - first * BLOCK);
	Str bytes = { read_exactly(a, file->fd, first * BLOCK, length), length };
	const uint64_t *sums = read_exactly(a, file->fd, file->size + first * SUM, blocks * SUM);
	if (!bytes.p || !sums)
		return NULL;
	for (size_t i = 0; i < blocks; i++)
		if (sums[i] != sum_of(file->stamp, first + i, str_skip(bytes, i * BLOCK)))
			return NULL;
	return bytes.p + offset % BLOCK;
}
