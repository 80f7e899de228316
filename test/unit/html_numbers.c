/* What a web page's markup means for its numbers. */
#include "tool/web/html.h"

#include "check.h"

TEST(html_keeps_numbers_apart)
{
	static const char *const cases[][2] = {
		{ "10<sup>6</sup> H<sub>2</sub>O 10<SUP>-3</SUP>", "10^6 H_2O 10^-3" },
		{ "2<sup>n+1</sup> 2<sup>2<sup>k</sup></sup>", "2^(n+1) 2^(2^k)" },
		{ "10<sup>6</sup>7 <sup>1</sup>/<sub>2</sub>", "10^6 7 ^1/_2" },
		{ "in 1999<sup><a href=#n>[4]</a></sup>", "in 1999^[4]" },
		{ "1<sup></sup>.5</sup>", "1.5" },
		{ "<span>$12</span><span>99</span> 1<b>0</b>0", "$12 99 100" },
		{ "<math><msup>\n <mn>10</mn>\n <mrow>\n <mn>6</mn></mrow></msup></math>m",
		  "10^6 m" },
		{ "<mn>3</mn><mfrac><mn>1</mn><mn>2</mn></mfrac>", "3 1/2" },
		{ "<mfrac><mrow>a+b</mrow><msqrt><mi>c</mi><mo>+</mo><mn>1</mn></msqrt></mfrac>",
		  "(a+b)/(√(c+1))" },
		{ "<msup><mi>e</mi><mfrac><mn>1</mn><mn>2</mn></mfrac></msup>", "e^(1/2)" },
		{ "<msubsup><mi>x</mi><mrow/><mn>2</mn></msubsup>", "x^2" },
		{ "<del>40</del>25", "~~40~~25" },
		{ "<ol start=5><li>a<li value=9>b<li>c</ol>", "5. a\n9. b\n10. c" },
		{ "<ol start=1 reversed><li>a<li>b</ol>", "1. a\n0. b" },
		{ "<ol reversed><li>a<li>b</ol>", "- a\n- b" },
		{ "<ol type=A start=2><li>a<li>b</ol>", "B. a\nC. b" },
	};
	for (size_t i = 0; i < COUNT(cases); i++)
		CHECK_STR(html_read(a, str_c(cases[i][0]), S("https://site.test/")).text,
		          cases[i][1]);
}
