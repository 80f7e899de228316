/* Lines become fields, and a blank line makes an event of the fields so far. */
#include "net/sse.h"

#include "base/utf8.h"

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

/* Ends the event that the fields so far make. False if it has no data. */
static bool end_event(Sse *sse, SseEvent *event)
{
	*event = (SseEvent){
		.name = buf_str(&sse->name),
		.data = str_without_suffix(buf_str(&sse->data), "\n"),
		.id = buf_str(&sse->id),
	};
	sse->name.n = 0;
	sse->data.n = 0;
	return event->data.n > 0;
}

bool sse_next(Sse *sse, Str *input, SseEvent *event)
{
	/* Its owner names only the one arena. */
	sse->line.a = sse->a;
	sse->name.a = sse->a;
	sse->data.a = sse->a;
	sse->id.a = sse->a;
	while (input->n) {
		Str line;
		if (!take_line(sse, input, &line))
			break;
		if (!sse->begun)
			str_eat(&line, UTF8_BYTE_ORDER_MARK);
		sse->begun = true;
		if (line.n)
			take_field(sse, line);
		else if (end_event(sse, event))
			return true;
	}
	return false;
}

bool sse_finish(Sse *sse, SseEvent *event)
{
	Str ending = S("\r\r"); /* Not LF, which could be taken for the rest of a CRLF. */
	return sse_next(sse, &ending, event);
}
