#include "tui/style.h"

struct style style_over(struct style base, struct style top)
{
	/* Faint in reverse would be a patch of another shade. */
	if (base.flags & TERM_REVERSE)
		top.flags &= ~TERM_FAINT;
	return (struct style){
		.fg = top.fg ? top.fg : base.fg,
		.bg = top.bg ? top.bg : base.bg,
		.flags = base.flags | top.flags,
	};
}
