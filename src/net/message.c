#include "net/message.h"

#include "base/secret.h"
#include "net/base64.h"

static const Fault *malformed(Arena *a, const char *what)
{
	return fault(a, FAULT_ROUTE, "the response has %s", what);
}

static const Fault *cut_short(Arena *a)
{
	return fault(a, FAULT_NETWORK, "the connection closed in the middle of the response");
}

static const Fault *too_long(Arena *a)
{
	return fault_limit(a, S("the response body"), HTTP_MAX_BODY);
}

const HttpHeader *message_find(const HttpHeaders *headers, const char *name)
{
	for (size_t i = 0; i < headers->n; i++)
		if (str_is_nocase(headers->at[i].name, name))
			return &headers->at[i];
	return NULL;
}

Str message_header(const HttpHeaders *headers, const char *name)
{
	const HttpHeader *header = message_find(headers, name);
	return header ? header->value : S("");
}

bool message_is_token(Str name)
{
	return name.n && str_made_of(name, "!#$%&'*+-.^_`|~");
}

Str message_basic(Arena *a, Str login)
{
	Str code = base64_encode(a, str_has(login, ":") ? login : str_fmt(a, "%.*s:", FMT(login)));
	secret_add(code);
	return str_fmt(a, "Basic %.*s", FMT(code));
}

/* --- The head */

/* Judged as it arrives, so that a server of another protocol is not waited for. */
static bool may_be_http(Str start)
{
	start = str_head(start, 7);
	return str_eq(start, str_head(S("HTTP/1."), start.n));
}

/* Collects the head up to its blank line, without CRs and with folded lines joined. */
static const Fault *collect_head(Arena *a, Stream *in, size_t *size, Buf *text)
{
	for (;;) {
		TRY(stream_peek(a, in));
		if (!in->unread.n)
			return *size ? cut_short(a)
			             : fault(a, FAULT_NETWORK,
			                     "the connection closed with no response");
		char c = *in->unread.p++;
		in->unread.n--;
		if (++*size > HTTP_MAX_HEAD)
			return fault_limit(a, S("the response head"), HTTP_MAX_HEAD);
		bool line_starts = text->n && text->p[text->n - 1] == '\n';
		if (c == '\r' || (c == '\n' && !text->n))
			continue;
		if (c == '\n' && line_starts)
			return NULL;
		text->n -= line_starts && (c == ' ' || c == '\t');
		buf_byte(text, c);
		if (text->n <= 7 && !may_be_http(buf_str(text)))
			return fault(
				a, FAULT_ROUTE,
				"the server does not speak HTTP/1.1 (check the port, and http:// "
				"against https://)");
	}
}

const Fault *message_read_head(Arena *a, Stream *in, Head *head)
{
	Buf text = { .a = a };
	TRY(collect_head(a, in, &head->size, &text));
	Str rest = buf_str(&text), line = str_take_until(&rest, "\n");
	Str version = str_take_until(&line, " ");
	int64_t status;
	line = str_trim(line);
	if (!str_to_int(str_take_until(&line, " "), &status) || status < 100 || status > 999)
		return malformed(a, "no status code");
	*head = (Head){ (int)status, str_is(version, "HTTP/1.0"), .size = head->size };
	for (Str name, value; str_next(&rest, '\n', &line);)
		if (str_cut(line, ":", &name, &value))
			PUSH(a, &head->headers, (HttpHeader){ str_trim(name), str_trim(value) });
	return NULL;
}

/* --- The body */

/* Skips a line of the framing, keeping its start. */
static const Fault *read_framing_line(Arena *a, Stream *in, size_t *budget, char start[static 32],
                                      Str *line)
{
	*line = (Str){ start, 0 };
	for (Str byte; *budget; --*budget) {
		TRY(stream_take(a, in, 1, &byte));
		if (!byte.n)
			return cut_short(a);
		if (*byte.p == '\n') {
			*line = str_trim(*line);
			return NULL;
		}
		if (line->n < 32)
			start[line->n++] = *byte.p;
	}
	return fault_limit(a, S("a chunk's header or trailer"), HTTP_MAX_HEAD);
}

static bool parse_chunk_size(Str line, uint64_t *size)
{
	Str digits = str_trim(str_take_until(&line, ";")), rest = digits;
	*size = str_take_number(&rest, 16);
	return digits.n && digits.n < 32 && !rest.n && !(*size >> 59);
}

static const Fault *open_chunk(Arena *a, Body *body)
{
	char start[32];
	size_t budget = HTTP_MAX_HEAD;
	Str line = { 0 };
	if (body->total)
		TRY(read_framing_line(a, body->in, &budget, start, &line));
	if (line.n)
		return malformed(a, "a chunk that is longer than it says");
	TRY(read_framing_line(a, body->in, &budget, start, &line));
	if (!parse_chunk_size(line, &body->left))
		return malformed(a, "a chunk with a bad size");
	while (!body->left && line.n) {
		TRY(stream_peek(a, body->in));
		/* The content is whole, even if the last blank line is not. */
		if (!body->in->unread.n)
			break;
		TRY(read_framing_line(a, body->in, &budget, start, &line));
	}
	return NULL;
}

static const Fault *next_piece(Arena *a, Body *body)
{
	Str *piece = &body->out.unread;
	if (body->framing == BY_CHUNKS && !body->left)
		TRY(open_chunk(a, body));
	if (body->framing != BY_CLOSE && body->left > HTTP_MAX_BODY - body->total)
		return too_long(a);
	if (body->left)
		TRY(stream_take(a, body->in, (size_t)body->left, piece));
	if (body->left && !piece->n && body->framing != BY_CLOSE)
		return cut_short(a);
	body->left -= piece->n;
	body->total += piece->n;
	body->ended = !piece->n || (body->framing == BY_LENGTH && !body->left);
	return body->total > HTTP_MAX_BODY ? too_long(a) : NULL;
}

static const Fault *fill_body(Arena *a, Stream *self)
{
	Body *body = (Body *)self;
	const Fault *f = body->ended ? NULL : next_piece(a, body);
	body->keeps_alive &= !f;
	return f;
}

/* Several lengths, in one header or many, are tolerated only if they agree. */
static const Fault *read_length(Arena *a, const HttpHeaders *headers, int64_t *length)
{
	*length = -1;
	for (size_t i = 0; i < headers->n; i++) {
		if (!str_is_nocase(headers->at[i].name, "Content-Length"))
			continue;
		Str rest = str_or(headers->at[i].value, S("none"));
		for (Str item; str_next(&rest, ',', &item);) {
			int64_t n;
			if (!str_to_int(str_trim(item), &n) || n < 0 ||
			    (*length >= 0 && n != *length))
				return malformed(a, "a bad Content-Length");
			*length = n;
		}
	}
	return NULL;
}

const Fault *message_open_body(Arena *a, Stream *in, const Head *head, bool headless, Body *body)
{
	Str connection = message_header(&head->headers, "Connection");
	Str coding = message_header(&head->headers, "Transfer-Encoding");
	*body = (Body){ .out.fill = fill_body, .in = in };
	int64_t length = 0;
	if (headless || head->status == 204 || head->status == 304)
		body->framing = BY_LENGTH;
	else if (str_is_nocase(coding, "chunked"))
		body->framing = BY_CHUNKS;
	else if (coding.n && !str_is_nocase(coding, "identity"))
		return malformed(a, "a Transfer-Encoding other than chunked");
	else
		TRY(read_length(a, &head->headers, &length));
	if (length < 0)
		body->framing = BY_CLOSE;
	body->left = length < 0 ? HTTP_MAX_BODY + 1 : (uint64_t)length;
	body->ended = body->framing == BY_LENGTH && !length;
	body->keeps_alive = body->framing != BY_CLOSE && !str_has_nocase(connection, "close") &&
	                    (!head->old || str_has_nocase(connection, "keep-alive"));
	return NULL;
}
