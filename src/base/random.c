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
	bool whole = read(fd, bytes, count) == (ssize_t)count;
	close(fd);
	return whole;
}

bool random_fill(void *bytes, size_t count)
{
	static uint64_t state;
	if (getentropy(bytes, count) == 0 || from_device(bytes, count))
		return true;
	int64_t circumstances[] = { clock_now(), date_now(), getpid() };
	for (size_t i = 0; i < count; i++) {
		state = str_hash(state, (Str){ (const char *)circumstances, sizeof circumstances });
		((unsigned char *)bytes)[i] = (unsigned char)(state >> 32);
	}
	return false;
}

Str random_word(Arena *a, size_t length)
{
	static const char signs[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
	char *word = arena_bytes(a, length);
	random_fill(word, length);
	for (size_t i = 0; i < length; i++)
		word[i] = signs[(unsigned char)word[i] % (sizeof signs - 1)];
	return (Str){ word, length };
}

Str random_uuid(Arena *a)
{
	uint16_t r[8];
	random_fill(r, sizeof r);
	return str_fmt(a, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", r[0], r[1], r[2], r[3] & 0xFFFu,
	               0x8000u | (r[4] & 0x3FFFu), r[5], r[6], r[7]);
}
