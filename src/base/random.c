/* getentropy, or the device on a kernel without it; failing both, a hash of the time. */
#include "base/random.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/date.h"

static bool from_device(void *bytes, size_t count)
{
	int fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t got = read(fd, bytes, count);
	close(fd);
	return got == (ssize_t)count;
}

static void from_clock(unsigned char *bytes, size_t count)
{
	static uint64_t state;
	int64_t seed[] = { clock_now(), date_now(), getpid() };
	for (size_t i = 0; i < count; i++) {
		state = str_hash(state, (Str){ (const char *)seed, sizeof seed });
		bytes[i] = (unsigned char)(state >> 32);
	}
}

bool random_fill(void *bytes, size_t count)
{
	if (getentropy(bytes, count) == 0 || from_device(bytes, count))
		return true;
	from_clock(bytes, count);
	return false;
}

Str random_word(Arena *a, size_t length)
{
	static const char alphabet[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
	char *word = arena_bytes(a, length);
	random_fill(word, length);
	for (size_t i = 0; i < length; i++)
		word[i] = alphabet[(unsigned char)word[i] % (sizeof alphabet - 1)];
	return (Str){ word, length };
}

Str random_uuid(Arena *a)
{
	uint16_t r[8];
	random_fill(r, sizeof r);
	r[3] = 0x4000 | (r[3] & 0x0FFF); /* Version 4: random. */
	r[4] = 0x8000 | (r[4] & 0x3FFF); /* The variant of RFC 4122. */
	return str_fmt(a, "%04x%04x-%04x-%04x-%04x-%04x%04x%04x", r[0], r[1], r[2], r[3], r[4],
	               r[5], r[6], r[7]);
}
