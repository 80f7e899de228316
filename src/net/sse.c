#include "net/sse.h"

static void replace(Buf *b, Str text)
{
	b->n = 0;
	buf_add(b, text);
}

static void take_field(Sse *sse, Str line)
{
	Str field, value;
	str_cut(line, ":", &field, &value);
	str_eat(&value, " ");
	if (str_is(field, "error")) /* llama.cpp's way of saying "event: error". */
		buf_add(&sse->name, field);
	if (str_among(field, "data error")) {
		buf_add(&sse->data, value);
		buf_byte(&sse->data, '\n');
	} else if (str_is(field, "event")) {
		replace(&sse->name, value);
	} else if (str_is(field, "id") && !str_has_nul(value)) {
		replace(&sse->id, value);
	} else if (str_is(field, "retry") && !str_starts(value, "-")) {
		str_to_int(value, &sse->retry);
	}
}

/* Gives the line that ends in this input, if one does. Only a split line is copied. */
static bool take_line(Sse *sse, Str *input, Str *line)
{
	if (sse->after_cr)
		str_eat(input, "\n");
	size_t n = 0;
	while (n < input->n && input->p[n] != '\n' && input->p[n] != '\r')
		n++;
	bool ended = n < input->n;
	sse->after_cr = ended && input->p[n] == '\r';
	*line = str_head(*input, n);
	*input = str_skip(*input, n + 1);
	if (!ended || sse->line.n) {
		buf_add(&sse->line, *line);
		*line = buf_str(&sse->line);
	}
	if (ended)
		sse->line.n = 0;
	return ended;
}

bool sse_next(Sse *sse, Str *input, SseEvent *event)
{
	sse->line.a = sse->name.a = sse->data.a = sse->id.a = sse->a;
	for (Str line; input->n && take_line(sse, input, &line); sse->begun = true) {
		if (!sse->begun)
			str_eat(&line, "\xEF\xBB\xBF");
		if (line.n) {
			take_field(sse, line);
			continue;
		}
		*event = (SseEvent){ buf_str(&sse->name), buf_str(&sse->data), buf_str(&sse->id) };
		sse->name.n = sse->data.n = 0;
		if (event->data.n > 1) {
			event->data.n--; /* Its last line's end. */
			return true;
		}
	}
	return false;
}

bool sse_finish(Sse *sse, SseEvent *event)
{
	Str ending = S("\r\r");
	return sse_next(sse, &ending, event);
}
