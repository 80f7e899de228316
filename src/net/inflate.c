/*
 * A state machine that makes one piece of output at a time. Input is pulled bit by bit where it is
 * needed, so only the end of a piece or of a block has to be a state.
 */
#include "net/inflate.h"

#include <string.h>

#include "net/checksum.h"

#define WINDOW (32 * KIB) /* How far back a match can reach. */
#define LONGEST_MATCH 258
#define LONGEST_CODE 15
#define END_OF_BLOCK 256
#define LITERAL_CODES 288
#define DISTANCE_CODES 32
#define SHORTEST_MATCH 3
#define LONGEST_MATCH_CODE 28 /* The last of the length codes, counted from the first. */

enum { BLOCK_STORED, BLOCK_FIXED_CODES, BLOCK_OWN_CODES };
/* Among code lengths, these symbols stand for runs. */
enum { REPEAT_PREVIOUS = 16, REPEAT_FEW_ZEROS = 17, REPEAT_MANY_ZEROS = 18 };
enum { METHOD_DEFLATE = 8, GZIP_MAGIC_1 = 0x1F, GZIP_MAGIC_2 = 0x8B };
enum { GZIP_HAS_CHECK = 2, GZIP_HAS_EXTRA = 4, GZIP_HAS_NAME = 8, GZIP_HAS_COMMENT = 16 };
enum { ZLIB_LARGEST_WINDOW = 7, ZLIB_HAS_DICTIONARY = 0x20 };

/* A canonical Huffman code: how many symbols have each length, and the symbols in code order. */
typedef struct {
	uint16_t count[LONGEST_CODE + 1];
	uint16_t symbol[LITERAL_CODES];
} Code;

typedef struct {
	Stream out;
	Stream *in;
	Arena *a;           /* That of the current call. */
	const Fault *fault; /* The first sticks, and input then reads as zeros. */
	enum { BARE, ZLIB, GZIP } wrapping;
	enum { AT_START, AT_BLOCK, IN_STORED, IN_CODED, AT_TRAILER, AT_END } state;
	bool last_block;
	uint32_t bits, bit_count; /* Taken from the input and not yet used; the lowest is next. */
	uint32_t stored_left;
	uint32_t sum, size; /* Of the current gzip member or zlib stream. */
	size_t total, limit;
	Code literals, distances;
	uint8_t *text; /* The window, then the piece being made. */
	size_t n;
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
	while (z->bit_count < count) {
		if (has_input(z)) {
			uint32_t byte = (uint8_t)z->in->unread.p[0];
			z->bits |= byte << z->bit_count;
			z->in->unread.p++;
			z->in->unread.n--;
		} else if (!z->fault) {
			z->fault =
				fault(z->a, FAULT_NETWORK, "the compressed response is cut short");
		}
		z->bit_count += 8;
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

static uint32_t take_little_endian_32(Inflate *z)
{
	uint32_t low = take_bits(z, 16);
	uint32_t high = take_bits(z, 16);
	return high << 16 | low;
}

static uint32_t take_big_endian_32(Inflate *z)
{
	return __builtin_bswap32(take_little_endian_32(z));
}

static void skip_to_byte_boundary(Inflate *z)
{
	take_bits(z, z->bit_count % 8);
}

/* --- Huffman codes */

static void build_code(Inflate *z, Code *code, const uint8_t *lengths, size_t count)
{
	uint16_t next[LONGEST_CODE + 2] = { 0 }; /* For each length, where its next symbol goes. */
	int32_t unused = 1; /* Below zero, there are more codes than their lengths allow. */
	memset(code->count, 0, sizeof code->count);
	for (size_t i = 0; i < count; i++)
		code->count[lengths[i]]++;
	for (size_t length = 1; length <= LONGEST_CODE; length++) {
		unused = unused * 2 - code->count[length];
		next[length + 1] = (uint16_t)(next[length] + code->count[length]);
	}
	require(z, unused >= 0);
	for (size_t symbol = 0; symbol < count; symbol++) {
		uint8_t length = lengths[symbol];
		if (!length)
			continue;
		code->symbol[next[length]] = (uint16_t)symbol;
		next[length]++;
	}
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
	uint8_t lengths[LITERAL_CODES]; /* From RFC 1951, section 3.2.6. */
	memset(lengths, 8, 144);
	memset(lengths + 144, 9, 256 - 144);
	memset(lengths + 256, 7, 280 - 256);
	memset(lengths + 280, 8, LITERAL_CODES - 280);
	build_code(z, &z->literals, lengths, LITERAL_CODES);
	memset(lengths, 5, DISTANCE_CODES);
	build_code(z, &z->distances, lengths, DISTANCE_CODES);
}

/* The code in which a block writes the lengths of its other two codes. */
static void read_length_code(Inflate *z, Code *code)
{
	static const uint8_t order[] = { 16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
		                         11, 4,  12, 3, 13, 2, 14, 1, 15 };
	uint8_t lengths[COUNT(order)] = { 0 };
	size_t given = 4 + take_bits(z, 4);
	for (size_t i = 0; i < given; i++)
		lengths[order[i]] = (uint8_t)take_bits(z, 3);
	build_code(z, code, lengths, COUNT(order));
}

static void read_lengths(Inflate *z, const Code *code, uint8_t *lengths, size_t count)
{
	size_t n = 0;
	while (n < count) {
		uint32_t symbol = take_symbol(z, code);
		uint8_t length = 0;
		size_t repeat = 1;
		if (symbol == REPEAT_PREVIOUS) {
			repeat = 3 + take_bits(z, 2);
			require(z, n > 0);
			if (n > 0)
				length = lengths[n - 1];
		} else if (symbol == REPEAT_FEW_ZEROS) {
			repeat = 3 + take_bits(z, 3);
		} else if (symbol == REPEAT_MANY_ZEROS) {
			repeat = 11 + take_bits(z, 7);
		} else {
			length = (uint8_t)symbol;
		}
		require(z, n + repeat <= count);
		if (z->fault)
			return;
		memset(lengths + n, length, repeat);
		n += repeat;
	}
}

static void read_codes(Inflate *z)
{
	size_t literals = 257 + take_bits(z, 5);
	size_t distances = 1 + take_bits(z, 5);
	Code length_code;
	read_length_code(z, &length_code);
	uint8_t lengths[LITERAL_CODES + DISTANCE_CODES] = { 0 };
	read_lengths(z, &length_code, lengths, literals + distances);
	build_code(z, &z->literals, lengths, literals);
	build_code(z, &z->distances, lengths + literals, distances);
}

/* --- Blocks */

static void open_stored_block(Inflate *z)
{
	skip_to_byte_boundary(z);
	z->stored_left = take_bits(z, 16);
	uint32_t complement = take_bits(z, 16);
	require(z, (z->stored_left ^ complement) == 0xFFFF);
}

static void open_block(Inflate *z)
{
	z->last_block = take_bits(z, 1);
	uint32_t kind = take_bits(z, 2);
	z->state = kind == BLOCK_STORED ? IN_STORED : IN_CODED;
	if (kind == BLOCK_STORED)
		open_stored_block(z);
	else if (kind == BLOCK_FIXED_CODES)
		use_fixed_codes(z);
	else if (kind == BLOCK_OWN_CODES)
		read_codes(z);
	else
		require(z, false);
}

/* Lengths and distances both come in groups of `step` codes, each group with one more extra bit. */
static uint32_t take_length_or_distance(Inflate *z, uint32_t code, uint32_t step)
{
	if (code < 2 * step)
		return code;
	uint32_t extra = code / step - 1;
	return ((step + code % step) << extra) + take_bits(z, extra);
}

static void copy_match(Inflate *z, uint32_t length_code)
{
	size_t length = LONGEST_MATCH;
	if (length_code != LONGEST_MATCH_CODE)
		length = SHORTEST_MATCH + take_length_or_distance(z, length_code, 4);
	uint32_t distance_code = take_symbol(z, &z->distances);
	size_t distance = 1 + take_length_or_distance(z, distance_code, 2);
	require(z, length_code <= LONGEST_MATCH_CODE && distance <= MIN(z->n, WINDOW));
	if (z->fault)
		return;
	uint8_t *to = z->text + z->n;
	const uint8_t *from = to - distance;
	for (size_t i = 0; i < length; i++) /* Not memmove: a match may repeat its own start. */
		to[i] = from[i];
	z->n += length;
}

/* False at the end of the block. */
static bool inflate_symbol(Inflate *z)
{
	uint32_t symbol = END_OF_BLOCK;
	if (z->state == IN_CODED) {
		symbol = take_symbol(z, &z->literals);
	} else if (z->stored_left) {
		symbol = take_bits(z, 8);
		z->stored_left--;
	}
	if (symbol < END_OF_BLOCK)
		z->text[z->n++] = (uint8_t)symbol;
	else if (symbol > END_OF_BLOCK)
		copy_match(z, symbol - END_OF_BLOCK - 1);
	return symbol != END_OF_BLOCK;
}

static void inflate_piece(Inflate *z)
{
	if (z->n >= 2 * WINDOW) {
		memmove(z->text, z->text + z->n - WINDOW, WINDOW);
		z->n = WINDOW;
	}
	size_t start = z->n;
	bool more = true;
	while (more && z->n < 2 * WINDOW && !z->fault)
		more = inflate_symbol(z);
	if (!more)
		z->state = z->last_block ? AT_TRAILER : AT_BLOCK;
	Str piece = { (const char *)z->text + start, z->n - start };
	if (z->wrapping == GZIP)
		z->sum = checksum_crc32(z->sum, piece);
	else if (z->wrapping == ZLIB)
		z->sum = checksum_adler32(z->sum, piece);
	z->size += (uint32_t)piece.n;
	z->total += piece.n;
	if (z->total > z->limit && !z->fault)
		z->fault = fault_limit(z->a, S("the inflated response body"), z->limit);
	if (!z->fault)
		z->out.unread = piece;
}

/* --- Wrappings */

static void skip_bytes(Inflate *z, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		take_bits(z, 8);
}

static void skip_string(Inflate *z)
{
	uint32_t byte;
	do {
		byte = take_bits(z, 8);
	} while (byte != 0);
}

static void skip_gzip_header(Inflate *z)
{
	skip_bytes(z, 2); /* The magic number. */
	uint32_t method = take_bits(z, 8);
	require(z, method == METHOD_DEFLATE);
	uint32_t flags = take_bits(z, 8);
	skip_bytes(z, 6); /* The time, more flags and the system. */
	if (flags & GZIP_HAS_EXTRA) {
		uint32_t length = take_bits(z, 16);
		skip_bytes(z, length);
	}
	if (flags & GZIP_HAS_NAME)
		skip_string(z);
	if (flags & GZIP_HAS_COMMENT)
		skip_string(z);
	if (flags & GZIP_HAS_CHECK)
		skip_bytes(z, 2);
}

static bool is_zlib_header(uint32_t first, uint32_t second)
{
	uint32_t method = first & 0x0F;
	uint32_t window = first >> 4;
	return method == METHOD_DEFLATE && window <= ZLIB_LARGEST_WINDOW &&
	       !(second & ZLIB_HAS_DICTIONARY) && (first * 256 + second) % 31 == 0;
}

static void read_header(Inflate *z)
{
	uint32_t both = peek_bits(z, 16);
	uint32_t first = both & 0xFF;
	uint32_t second = both >> 8;
	if (first == GZIP_MAGIC_1 && second == GZIP_MAGIC_2) {
		z->wrapping = GZIP;
		z->sum = CHECKSUM_CRC32_START;
		skip_gzip_header(z);
	} else if (is_zlib_header(first, second)) {
		z->wrapping = ZLIB;
		z->sum = CHECKSUM_ADLER32_START;
		skip_bytes(z, 2);
	} else {
		z->wrapping = BARE;
	}
	z->size = 0;
	z->state = AT_BLOCK;
}

static void read_trailer(Inflate *z)
{
	skip_to_byte_boundary(z);
	if (z->wrapping == ZLIB) {
		uint32_t sum = take_big_endian_32(z);
		require(z, sum == z->sum);
	} else if (z->wrapping == GZIP) {
		uint32_t sum = take_little_endian_32(z);
		require(z, sum == z->sum);
		uint32_t size = take_little_endian_32(z);
		require(z, size == z->size);
	}
	/* Looking for more also reads the framing to its end, and so shows a cut in it. */
	bool more = has_input(z);
	if (more && z->wrapping == GZIP && z->in->unread.p[0] == GZIP_MAGIC_1)
		z->state = AT_START;
	else
		z->state = AT_END;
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
			inflate_piece(z);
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
