/*
 * What `-z separate-code` does, for Zig, which refuses that flag: the code starts and ends with a
 * page, so that no constant shares one with it.
 */
OVERWRITE_SECTIONS {
	.text : ALIGN(CONSTANT(MAXPAGESIZE)) {
		*(.text .text.*)
		. = ALIGN(CONSTANT(MAXPAGESIZE));
	}
}
