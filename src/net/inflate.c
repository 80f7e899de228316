#include "net/inflate.h"

#include <string.h>

#define WINDOW (32 * KIB) /* How far back a match can reach. */
#define LONGEST_MATCH 258
#define LONGEST_CODE 15
#define END_OF_BLOCK 256
#define LITERAL_CODES 288
#define DISTANCE_CODES 32

/* A canonical Huffman code: how many symbols have each length, and the symbols in code order. */
typedef struct {
	uint16_t count[LONGEST_CODE + 1], symbol[LITERAL_CODES];
} Code;

typedef struct {
	Stream out;
	Stream *in;
	Arena *a;           /* That of the current call. */
	const Fault *fault; /* The first sticks, and input then reads as zeros. */
	enum { BARE, ZLIB, GZIP } wrapping;
	enum { AT_START, AT_BLOCK, IN_STORED, IN_CODED, AT_TRAILER, AT_END } state;
	bool last_block;
	uint32_t bits, bit_count, stored_left;
	uint32_t sum, size; /* Of the current gzip member or zlib stream. */
	size_t total, limit;
	Code literals, distances;
	size_t n;
	uint8_t *text; /* The window, then the piece being made. */
} Inflate;

static void require(Inflate *z, bool condition)
{
	if (!condition && !z->fault)
		z->fault = fault(z->a, FAULT_ROUTE, "the compressed response is damaged");
}

static bool has_input(Inflate *z)
{
	if (!z->fault && !z->in->unread.n)
		z->fault = stream_peek(z->a, z->in);
	return !z->fault && z->in->unread.n;
}

/* Takes no byte before it is needed: the server may not have sent it yet. */
static uint32_t peek_bits(Inflate *z, uint32_t count)
{
	for (; z->bit_count < count; z->bit_count += 8) {
		if (has_input(z)) {
			z->bits |= (uint32_t)(uint8_t)*z->in->unread.p++ << z->bit_count;
			z->in->unread.n--;
		} else if (!z->fault) {
			z->fault =
				fault(z->a, FAULT_NETWORK, "the compressed response is cut short");
		}
	}
	return z->bits & ((1u << count) - 1);
}

static uint32_t take_bits(Inflate *z, uint32_t count) /* Up to 16. */
{
	uint32_t value = peek_bits(z, count);
	z->bits >>= count;
	z->bit_count -= count;
	return value;
}

static uint32_t take_word(Inflate *z)
{
	uint32_t low = take_bits(z, 16);
	return low | take_bits(z, 16) << 16;
}

/* --- Huffman codes */

static void build_code(Inflate *z, Code *code, const uint8_t *lengths, size_t count)
{
	uint16_t next[LONGEST_CODE + 2] = { 0 };
	int32_t unused = 1;
	memset(code->count, 0, sizeof code->count);
	for (size_t i = 0; i < count; i++)
		code->count[lengths[i]]++;
	for (size_t length = 1; length <= LONGEST_CODE; length++) {
		unused = unused * 2 - code->count[length];
		next[length + 1] = (uint16_t)(next[length] + code->count[length]);
	}
	require(z, unused >= 0);
	for (size_t i = 0; i < count; i++)
		if (lengths[i])
			code->symbol[next[lengths[i]]++] = (uint16_t)i;
}

static uint32_t take_symbol(Inflate *z, const Code *code)
{
	uint32_t rank = 0;   /* Among the codes of this length. */
	uint32_t passed = 0; /* The symbols of shorter ones. */
	for (size_t length = 1; length <= LONGEST_CODE; length++) {
		if (!z->bit_count)
			peek_bits(z, 1);
		rank = rank * 2 + (z->bits & 1);
		z->bits >>= 1;
		z->bit_count--;
		if (rank < code->count[length])
			return code->symbol[passed + rank];
		rank -= code->count[length];
		passed += code->count[length];
	}
	require(z, false);
	return 0;
}

static void use_fixed_codes(Inflate *z)
{
	uint8_t lengths[LITERAL_CODES];
	for (size_t i = 0; i < LITERAL_CODES; i++)
		lengths[i] = i < 144 || i >= 280 ? 8 : i < 256 ? 9 : 7;
	build_code(z, &z->literals, lengths, LITERAL_CODES);
	memset(lengths, 5, DISTANCE_CODES);
	build_code(z, &z->distances, lengths, DISTANCE_CODES);
}

static void read_codes(Inflate *z)
{
	static const uint8_t order[] = { 16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
		                         11, 4,  12, 3, 13, 2, 14, 1, 15 };
	uint8_t lengths[LITERAL_CODES + DISTANCE_CODES] = { 0 };
	size_t literals = 257 + take_bits(z, 5), all = literals + 1 + take_bits(z, 5);
	for (size_t i = 0, given = 4 + take_bits(z, 4); i < given; i++)
		lengths[order[i]] = (uint8_t)take_bits(z, 3);
	build_code(z, &z->literals, lengths, COUNT(order));
	for (size_t n = 0, repeat = 0; n < all && !z->fault; n += repeat) {
		uint32_t symbol = take_symbol(z, &z->literals);
		repeat = symbol < 16    ? 1
		         : symbol == 18 ? 11 + take_bits(z, 7)
		                        : 3 + take_bits(z, symbol - 14);
		require(z, n + repeat <= all && (n || symbol != 16));
		if (!z->fault)
			memset(lengths + n,
			       symbol < 16    ? (int)symbol
			       : symbol == 16 ? lengths[n - 1]
			                      : 0,
			       repeat);
	}
	build_code(z, &z->literals, lengths, literals);
	build_code(z, &z->distances, lengths + literals, all - literals);
}

/* --- Blocks */

static void open_block(Inflate *z)
{
	z->last_block = take_bits(z, 1);
	uint32_t kind = take_bits(z, 2);
	require(z, kind != 3);
	z->state = kind ? IN_CODED : IN_STORED;
	if (kind == 1) {
		use_fixed_codes(z);
	} else if (kind == 2) {
		read_codes(z);
	} else {
		take_bits(z, z->bit_count % 8);
		z->stored_left = take_bits(z, 16);
		require(z, (z->stored_left ^ take_bits(z, 16)) == 0xFFFF);
	}
}

/* Lengths and distances both come in groups of `step` codes, each group with one more extra bit. */
static uint32_t take_amount(Inflate *z, uint32_t code, uint32_t step)
{
	if (code < 2 * step)
		return code;
	uint32_t extra = code / step - 1;
	return ((step + code % step) << extra) + take_bits(z, extra);
}

static void copy_match(Inflate *z, uint32_t code)
{
	size_t length = code == 28 ? LONGEST_MATCH : 3 + take_amount(z, code, 4);
	size_t distance = 1 + take_amount(z, take_symbol(z, &z->distances), 2);
	require(z, code <= 28 && distance <= MIN(z->n, WINDOW));
	for (uint8_t *to = z->text + z->n; length && !z->fault; length--, to++, z->n++)
		*to = *(to - distance);
}

/* False at the end of the block. */
static bool take_item(Inflate *z)
{
	if (z->state == IN_STORED && !z->stored_left--)
		return false;
	uint32_t symbol = z->state == IN_STORED ? take_bits(z, 8) : take_symbol(z, &z->literals);
	if (symbol < END_OF_BLOCK)
		z->text[z->n++] = (uint8_t)symbol;
	else if (symbol > END_OF_BLOCK)
		copy_match(z, symbol - END_OF_BLOCK - 1);
	return symbol != END_OF_BLOCK;
}

static uint32_t crc32(uint32_t crc, const uint8_t *p, size_t n)
{
	static uint32_t table[256];
	if (!table[1])
		for (uint32_t i = 0; i < 256; i++) {
			table[i] = i;
			for (int bit = 0; bit < 8; bit++)
				table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xEDB88320 : 0);
		}
	for (crc = ~crc; n; n--)
		crc = table[(crc ^ *p++) & 0xFF] ^ crc >> 8;
	return ~crc;
}

static uint32_t adler32(uint32_t adler, const uint8_t *p, size_t n) /* n is under 2^20. */
{
	uint64_t low = adler & 0xFFFF, high = adler >> 16;
	for (; n; n--) {
		low += *p++;
		high += low;
	}
	return (uint32_t)(high % 65521 << 16 | low % 65521);
}

static void make_piece(Inflate *z)
{
	if (z->n >= 2 * WINDOW) {
		memmove(z->text, z->text + z->n - WINDOW, WINDOW);
		z->n = WINDOW;
	}
	const uint8_t *start = z->text + z->n;
	bool more = true;
	while (more && z->n < 2 * WINDOW && !z->fault)
		more = take_item(z);
	if (!more)
		z->state = z->last_block ? AT_TRAILER : AT_BLOCK;
	size_t n = (size_t)(z->text + z->n - start);
	z->sum = (z->wrapping == GZIP ? crc32 : adler32)(z->sum, start, n);
	z->size += (uint32_t)n;
	z->total += n;
	if (z->total > z->limit && !z->fault)
		z->fault = fault_limit(z->a, S("the inflated response body"), z->limit);
	z->out.unread = (Str){ (const char *)start, z->fault ? 0 : n };
}

/* --- Wrappings */

static void skip_bytes(Inflate *z, uint32_t count)
{
	while (count--)
		take_bits(z, 8);
}

static void skip_gzip_header(Inflate *z)
{
	enum { HAS_CHECK = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16 };
	require(z, take_bits(z, 8) == 8);
	uint32_t flags = take_bits(z, 8);
	skip_bytes(z, 6);
	if (flags & HAS_EXTRA)
		skip_bytes(z, take_bits(z, 16));
	for (uint32_t field = HAS_NAME; field <= HAS_COMMENT; field *= 2)
		while (flags & field && take_bits(z, 8))
			;
	if (flags & HAS_CHECK)
		skip_bytes(z, 2);
}

static void read_header(Inflate *z)
{
	uint32_t magic = peek_bits(z, 16);
	bool zlib = (magic & 0x208F) == 8 && __builtin_bswap16((uint16_t)magic) % 31 == 0;
	z->wrapping = magic == 0x8B1F ? GZIP : zlib ? ZLIB : BARE;
	z->sum = zlib;
	z->size = 0;
	z->state = AT_BLOCK;
	if (z->wrapping != BARE)
		skip_bytes(z, 2);
	if (z->wrapping == GZIP)
		skip_gzip_header(z);
}

static void read_trailer(Inflate *z)
{
	take_bits(z, z->bit_count % 8);
	if (z->wrapping == ZLIB)
		require(z, __builtin_bswap32(take_word(z)) == z->sum);
	if (z->wrapping == GZIP)
		require(z, take_word(z) == z->sum && take_word(z) == z->size);
	bool another_member = has_input(z) && z->wrapping == GZIP && *z->in->unread.p == 0x1F;
	z->state = another_member ? AT_START : AT_END;
}

static const Fault *fill(Arena *a, Stream *self)
{
	Inflate *z = (Inflate *)self;
	z->a = a;
	if (z->state == AT_START && !has_input(z))
		z->state = AT_END; /* An empty body has no wrapping. */
	while (!z->fault && !self->unread.n && z->state != AT_END) {
		if (z->state == AT_START)
			read_header(z);
		else if (z->state == AT_BLOCK)
			open_block(z);
		else if (z->state == AT_TRAILER)
			read_trailer(z);
		else
			make_piece(z);
	}
	return z->fault;
}

Stream *inflate_open(Arena *a, Stream *in, size_t limit)
{
	Inflate *z = NEW(a, Inflate, 1);
	z->out.fill = fill;
	z->in = in;
	z->limit = limit;
	z->text = arena_bytes(a, 2 * WINDOW + LONGEST_MATCH);
	return &z->out;
}
