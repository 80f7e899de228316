/* Web pages turned into text. */
#include "tool/web/html.h"
#include "tool/web/charset.h"

#include "check.h"

static Str text_of(Arena *a, const char *html)
{
	return html_read(a, str_c(html), S("https://site.test/a/b/page?q=1")).text;
}

TEST(html_blocks_and_spaces)
{
	CHECK_STR(
		text_of(a, "<!DOCTYPE html><TITLE>T</TITLE><h2>One\n two</h2><p> a <b>b</b>c</p>d"),
		"T\n\n## One two\n\na bc\n\nd");
	CHECK_STR(text_of(a, "<div>a</div><div><div>b</div></div>c<br>d<br><br><br>e"),
	          "a\nb\nc\nd\n\ne");
	CHECK_STR(text_of(a, "<h1></h1>plain"), "plain");
	CHECK_STR(text_of(a, "x<pre>a  b\n\tc</pre>d  e"), "x\n\na  b\n\tc\n\nd e");
	CHECK_STR(text_of(a, "a<img alt=\"A &amp; B\" src=x>b<img src=y>"), "a A & B b");
}

TEST(html_hidden_parts)
{
	CHECK_STR(text_of(a, "a<script>if (x<y) s='</p>'</SCRIPT >b<style>p{}</style>c"), "abc");
	CHECK_STR(text_of(a, "a<!-- <p>x</p> -->b<?pi?>c<svg><text>x</text></svg>d<svg/>e"),
	          "abcde");
	CHECK_STR(text_of(a, "a<script>never closed"), "a");
	CHECK_STR(text_of(a, "<p title='1 > 0' x=\"<\">1 < 2 <3</p><"), "1 < 2 <3\n\n<");
}

TEST(html_lists_and_tables)
{
	CHECK_STR(text_of(a, "x<ul><li>a<ol><li>b<li><p>c</p></ol><li><li>d</ul>y"),
	          "x\n\n- a\n  1. b\n  2. c\n- d\n\ny");
	CHECK_STR(text_of(a, "<table><tr><th>a<th>b<tr><td><td>2</table>z"), "| a | b\n| | 2\n\nz");
}

TEST(html_references)
{
	CHECK_STR(text_of(a, "&lt;&amp;amp;&quot;&eacute;&Eacute;&yuml;&iexcl;&mdash;&OElig;"),
	          "<&amp;\"éÉÿ¡—Œ");
	CHECK_STR(text_of(a, "&#65;&#x1F600;&#150;&#xD800;&#99999999999;"), "A😀–\uFFFD\uFFFD");
	CHECK_STR(text_of(a, "a&nbsp;b&shy;c&emsp;d&#27;e"), "a bc d e");
	CHECK_STR(text_of(a, "AT&T &nosuch; &#; & &copy 2020 x&copy=1"),
	          "AT&T &nosuch; &#; & © 2020 x&copy=1");
}

TEST(html_links)
{
	static const char *const cases[][2] = {
		{ "c", "[x](https://site.test/a/b/c)" },
		{ "../c?d=1&amp;e=2", "[x](https://site.test/a/c?d=1&e=2)" },
		{ "/a b", "[x](https://site.test/a%20b)" },
		{ "//other.test/", "[x](https://other.test/)" },
		{ "mailto:ops@site.test", "[x](mailto:ops@site.test)" },
		{ "#top", "x" },
		{ "JavaScript:go()", "x" },
	};
	for (size_t i = 0; i < COUNT(cases); i++)
		CHECK_STR(text_of(a, str_z(a, str_fmt(a, "<a HREF='%s'>x</a>", cases[i][0]))),
		          cases[i][1]);
	CHECK_STR(text_of(a, "<base href=/z/><base href=/no/>a <a href=y></a><a href=y> b"),
	          "a [b](https://site.test/z/y)");
}

TEST(html_refreshes)
{
	static const char *const cases[][2] = {
		{ "0; url=/next", "https://site.test/next" },
		{ " 0.5 ,URL = 'b?x=1&amp;y=2' ", "https://site.test/a/b?x=1&y=2" },
		{ "3;//other.test/", "https://other.test/" },
		{ "0; urls.html", "https://site.test/a/urls.html" },
		{ "5", "" },
		{ "0; url=javascript:go()", "" },
		{ "600; url=/later", "" },
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		Str tag = str_fmt(a, "<META content=\"%s\" HTTP-EQUIV=Refresh>", cases[i][0]);
		CHECK_STR(html_read(a, tag, S("https://site.test/a/page")).refresh, cases[i][1]);
	}
	CHECK_STR(text_of(a, "<meta http-equiv=refresh content='60;url=/b'>Moved"),
	          "Moved\n\n[this page leads on to https://site.test/b]");
}

TEST(html_charsets)
{
	CHECK_STR(charset_decode(a, S("caf\xe9 \x80"), S("text/html; charset=ISO-8859-1")),
	          "café €");
	CHECK_STR(charset_decode(a, S("caf\xe9"), S("")), "café");
	CHECK_STR(charset_decode(a, S("café"), S("text/html; charset=windows-1251")), "café");
	CHECK_STR(charset_decode(a, S("\xc4\xe0\xff\x80"), S("x; Charset=\"Windows-1251\"")),
	          "ДаяЂ");
	CHECK_STR(charset_decode(a, S("<meta charset=cp1250>\x8a\xff"), S("")),
	          "<meta charset=cp1250>Š˙");
	CHECK_STR(charset_decode(a, S("\xa1\xff"), S("x; charset=iso-8859-2")), "Ą˙");
	CHECK_STR(charset_decode(a, S("\xa4\xbe\xe9"), S("x; charset=iso-8859-15")), "€Ÿé");
	CHECK_STR(charset_decode(a, S("\xff\xfeh\0\xe9\0"), S("")), "hé");
	CHECK(str_starts(charset_decode(a, S("\x93\xfa"), S("x; charset=Shift_JIS")),
	                 "[charset shift_jis is not supported"));
}

TEST(html_links_that_show_nothing_still_count)
{
	Buf page = buf_new(a);
	for (int i = 1; i < HTML_MAX_LINKS; i++)
		buf_add_c(&page, "<a href=x>");
	buf_add_c(&page, "<a href=y>last<a href=z> late");
	CHECK_STR(html_read(a, buf_str(&page), S("http://site.test/")).text,
	          "[last](http://site.test/y) late");
}

TEST(html_output_is_bounded)
{
	Buf page = buf_new(a);
	buf_fmt(&page, "<base href=/%02000d/>", 0);
	for (int i = 0; i < 5000; i++)
		buf_add_c(&page, "<a href=x>y");
	Str text = html_read(a, buf_str(&page), S("http://site.test/")).text;
	CHECK(text.n >= HTML_MAX_TEXT && text.n < HTML_MAX_TEXT + 4 * HTML_MAX_LINK);
}
