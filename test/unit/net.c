/* URLs, addresses, proxies, event streams and roots: what of the network needs no socket. */
#include <arpa/inet.h>
#include <string.h>
#include <sys/resource.h>

#include "base/date.h"
#include "check.h"
#include "http.h"
#include "net/dns.h"
#include "net/sse.h"
#include "net/tls/trust.h"

TEST(urls_are_read_into_one_spelling)
{
	static const char *const cases[][2] = {
		{ " HTTP://Example.TEST:80 ", "http://example.test/" },
		{ "https://u:p@ss@h:/a//b/./c/..?x y#z", "https://h/a//b/?x%20y" },
		{ "https://h:8443?q", "https://h:8443/?q" },
		{ "http://0x7f.1./", "http://127.0.0.1/" },
		{ "http://[0:0::1]:81/\r\nX", "http://[::1]:81/%0D%0AX" },
		{ "http://[1:0:0:2:0:0:0:3]", "http://[1:0:0:2::3]/" },
		{ "http://[1:0:2:3:4:5:6:A]", "http://[1:0:2:3:4:5:6:a]/" },
		{ "http://[FE::]", "http://[fe::]/" },
		{ "http://[::ffff:127.0.0.1]", "http://[::ffff:7f00:1]/" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		Url url;
		CHECK_OK(url_parse(a, str_c(cases[i][0]), &url));
		CHECK_STR(url_text(a, &url), cases[i][1]);
	}
}

/* Every text of up to six of these pieces, judged by the C library. Nothing is connected to. */
TEST(ipv6_is_read_as_the_c_library_reads_it)
{
	static const char *const pieces[] = { "", ":", "0", "aB9f", "1:2:3:", "g", "127.0.0.1" };
	size_t valid = 0;
	for (size_t choice = 0; choice < 117649; choice++) { /* 7 to the 6th */
		Buf text = buf_new(a);
		for (size_t rest = choice; rest; rest /= COUNT(pieces))
			buf_add_c(&text, pieces[rest % COUNT(pieces)]);
		Address ours;
		uint8_t theirs[16];
		bool known = inet_pton(AF_INET6, str_z(a, buf_str(&text)), theirs) == 1;
		bool read = address_parse(buf_str(&text), &ours) && ours.size == 16;
		CHECK(known ? read && !memcmp(ours.bytes, theirs, 16) : !read);
		valid += known;
	}
	CHECK(valid > 1000);
}

TEST(an_address_is_the_whole_text)
{
	Address address;
	CHECK(!address_parse(S("127.0.0.1 "), &address));
	CHECK(!address_parse(S("127.0.0.1\tx"), &address));
	CHECK(!address_parse(S("127.0.0.1\0x"), &address));
	CHECK(!address_parse(S(" 127.0.0.1"), &address));
	CHECK(!address_parse(S("::1%lo"), &address));
	CHECK(!address_parse(S("0x"), &address));
	CHECK(!address_parse(S("08"), &address));
	CHECK(!address_parse(S("4294967296"), &address));
}

TEST(ipv6_is_written_without_dots)
{
	Address address;
	CHECK(address_parse(S("::127.0.0.1"), &address));
	CHECK_STR(address_text(a, &address), "::7f00:1");
}

static Str dates_of(Arena *a, Str validity)
{
	Certificate c = { .validity = validity };
	int64_t from, until;
	if (!certificate_dates(&c, &from, &until))
		return S("unreadable");
	return str_fmt(a, "%s %s", date_text(a, from).p, date_text(a, until).p);
}

TEST(certificate_dates_have_two_forms_and_must_exist)
{
	CHECK_STR(dates_of(a, S("\x17\r500101000000Z\x17\r491231235959Z")),
	          "1950-01-01T00:00:00Z 2049-12-31T23:59:59Z");
	CHECK_STR(dates_of(a, S("\x17\r240229010203Z\x18\01799991231235959Z")),
	          "2024-02-29T01:02:03Z 9999-12-31T23:59:59Z");
	CHECK_STR(dates_of(a, S("\x17\r230229000000Z\x17\r491231235959Z")), "unreadable");
	CHECK_STR(dates_of(a, S("\x17\r232101000000Z\x17\r491231235959Z")), "unreadable");
}

TEST(a_look_up_without_descriptors_is_a_shortage)
{
	struct rlimit usual;
	CHECK(getrlimit(RLIMIT_NOFILE, &usual) == 0);
	struct rlimit none = { .rlim_cur = 0, .rlim_max = usual.rlim_max };
	CHECK(setrlimit(RLIMIT_NOFILE, &none) == 0); /* So no question can leave. */
	Addresses found;
	const Fault *f = dns_look_up(a, S("model.test"), DEADLINE_NEVER, &found);
	CHECK(setrlimit(RLIMIT_NOFILE, &usual) == 0);
	CHECK_FAULT(f, FAULT_SHORTAGE, "looking up model.test: cannot make a socket");
}

TEST(a_printable_url_has_no_secret)
{
	Url url;
	CHECK_OK(url_parse(a, S("https://me:p%3Aw@h/v1?key=k"), &url));
	CHECK_STR(url.login, "me:p:w");
	CHECK_STR(url_printable(a, &url), "https://h/v1");
}

TEST(bad_urls_say_why)
{
	static const char *const cases[][2] = {
		{ "localhost:80", "must start with" },
		{ "ftp://h", "must start with" },
		{ "//h", "must start with" },
		{ "http:///x", "no host" },
		{ "http://h:0", "port" },
		{ "http://h:65536", "port" },
		{ "http://[::1", "not closed" },
		{ "http://[::1]x", "port" },
		{ "http://[127.0.0.1]", "IP address" },
		{ "http://1.2.3.256", "IP address" },
		{ "http://a b", "valid name" },
		{ "http://%31", "valid name" },
	};
	for (size_t i = 0; i < COUNT(cases); i++)
		CHECK_FAULT(url_parse(a, str_c(cases[i][0]), &(Url){ 0 }), FAULT_CONFIG,
		            cases[i][1]);
}

TEST(references_are_resolved)
{
	static const char *const cases[][2] = {
		{ "g", "https://a/b/c/g" },
		{ "./g/", "https://a/b/c/g/" },
		{ "/g?y", "https://a/g?y" },
		{ "//g", "https://g/" },
		{ "?y", "https://a/b/c/d?y" },
		{ "#s", "https://a/b/c/d?q" },
		{ "..", "https://a/b/" },
		{ "../../../g", "https://a/g" },
		{ "..g/x:y", "https://a/b/c/..g/x:y" },
		{ "http://g", "http://g/" },
	};
	Url base, url;
	CHECK_OK(url_parse(a, S("https://a/b/c/d?q"), &base));
	for (size_t i = 0; i < COUNT(cases); i++) {
		CHECK_OK(url_resolve(a, &base, str_c(cases[i][0]), &url));
		CHECK_STR(url_text(a, &url), cases[i][1]);
	}
	CHECK_FAULT(url_resolve(a, &base, S("mailto:x"), &url), FAULT_CONFIG, "must start with");
}

/* Those of the addresses that are, or are not, public. Nothing is connected to. */
static Str judged(Arena *a, Str list, bool public)
{
	Buf found = buf_new(a);
	Address address;
	for (Str text; str_next(&list, ' ', &text);) {
		CHECK(address_parse(text, &address));
		if (address_is_public(&address) == public)
			buf_join(&found, " ", text);
	}
	return buf_str(&found);
}

TEST(addresses_are_told_public_or_not)
{
	CHECK_STR(judged(a,
	                 S("0 0.1.2.3 10.1 100.64.0.0 100.127.255.255 127.9.9.9 169.254.0.9 "
	                   "172.16.0.0 172.31.255.255 0xc0a80001 198.19.0.1 224.0.0.1 "
	                   "255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 "
	                   "64:ff9b:1::1 2002:a00:1:: 2001::1 fc00::1 fe80::1 fec0::1 ff02::1"),
	                 true),
	          "");
	CHECK_STR(judged(a,
	                 S("9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 "
	                   "172.32.0.0 223.255.255.255 ::ffff:11.0.0.0 64:ff9b::b00:0 2002:b00:: "
	                   "2001:200:: 2a00::"),
	                 false),
	          "");
}

TEST(no_proxy_is_read_as_curl_reads_it)
{
	static const struct {
		const char *list, *host;
		bool bypassed;
	} cases[] = {
		{ "*", "a.test", true },
		{ "", "a.test", false },
		{ "x, .A.test.", "b.a.test", true },
		{ ".a.test", "a.test.", true },
		{ "a.test", "ba.test", false },
		{ "0.0.1", "127.0.0.1", false },
		{ "localhost", "127.0.0.1", false },
		{ "x 127.0.0.0/9", "127.127.0.1", true },
		{ "127.0.0.0/9", "127.128.0.1", false },
		{ "127.0.0.1/33", "127.0.0.1", false },
		{ "[::1]", "::1", true },
		{ "::/0", "127.0.0.1", false },
	};
	for (size_t i = 0; i < COUNT(cases); i++)
		CHECK_INT(proxy_is_bypassed(str_c(cases[i].list), str_c(cases[i].host)),
		          cases[i].bypassed);
}

static void note_event(Buf *seen, const SseEvent *event)
{
	buf_fmt(seen, "<%.*s|%.*s|%.*s>", FMT(event->name), FMT(event->id), FMT(event->data));
}

TEST(events_are_the_same_wherever_the_stream_is_split)
{
	Str stream =
		S("\xEF\xBB\xBF"
	          "data: a\r\ndata\r\ndata:  b\r\n\r\n: note\nevent: lost\nid: 7\nretry: 25\n\n"
	          "data:c\r\revent: end\ndata: d");
	for (size_t at = 0; at <= stream.n; at++) {
		Sse sse = { .a = a };
		SseEvent event;
		Buf seen = buf_new(a);
		Str halves[] = { str_head(stream, at), str_skip(stream, at) };
		for (size_t i = 0; i < COUNT(halves); i++)
			while (sse_next(&sse, &halves[i], &event))
				note_event(&seen, &event);
		CHECK(sse_finish(&sse, &event));
		note_event(&seen, &event);
		CHECK_STR(buf_str(&seen), "<||a\n\n b><|7|c><end|7|d>");
		CHECK_INT(sse.retry, 25);
	}
}

TEST(http_dates)
{
	int64_t date;
	CHECK(http_parse_date(S("Sun, 06 Nov 1994 08:49:37 GMT"), &date));
	CHECK_INT(date, 784111777);
	CHECK(!http_parse_date(S("Sun, 06 ovD 1994 08:49:37 GMT"), &date));
	CHECK(!http_parse_date(S("Sun, 06 Xyz 1994 08:49:37 GMT"), &date));
	CHECK(!http_parse_date(S("120"), &date));
}

TEST(a_built_in_root_is_found_by_its_name)
{
	Certificates found = { 0 };
	trust_find_built_in(
		a,
		S("\x30\x4F\x31\x0B\x30\x09\x06\x03\x55\x04\x06\x13\x02US"
	          "\x31\x29\x30\x27\x06\x03\x55\x04\x0A\x13\x20Internet Security Research Group"
	          "\x31\x15\x30\x13\x06\x03\x55\x04\x03\x13\x0CISRG Root X1"),
		&found);
	trust_find_built_in(a, S("\x30\x01x"), &found);
	CHECK_INT(found.n, 1);
	CHECK(!found.at[0].curve && found.at[0].key.n == 512);
	CHECK(str_starts(found.at[0].key, "\xAD\xE8\x24\x73") &&
	      str_eq(found.at[0].exponent, S("\1\0\1")));
}
