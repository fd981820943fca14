/* Data files built into the binary. Makefile.am must make the object depend on each. */
#pragma once

/* Defines `const char NAME[]` as the text of PATH, which is relative to the top of the source. */
#define EMBED_TEXT(name, path)                                                       \
	__asm__(".pushsection .rodata\n"                                             \
	        ".globl " #name "\n" #name ": .incbin \"" SOURCE_DIR "/" path "\"\n" \
	        ".byte 0\n"                                                          \
	        ".popsection");                                                      \
	extern const char name[] /* NOLINT(bugprone-macro-parentheses) */
