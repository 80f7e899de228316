/* Responses, one after the other as on a connection. */
#include "http.h"
#include "net.h"

static void read_responses(Arena *a, Stream *in, Buf *seen)
{
	for (Body body = { .keeps_alive = true }; body.keeps_alive;) {
		Head head = { 0 };
		int64_t date;
		if (http_read_head(a, in, &head) || http_open_body(a, in, &head, false, &body))
			return;
		buf_fmt(seen, "%d %zu %d", head.status, head.headers.n,
		        http_parse_date(http_headers_get(&head.headers, "Date"), &date));
		drain(a, &body.out, seen);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	return same_however_split(data, size, read_responses);
}
