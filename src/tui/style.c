#include "tui/style.h"

struct style style_over(struct style base, struct style top)
{
	return (struct style){
		.fg = top.fg ? top.fg : base.fg,
		.bg = top.bg ? top.bg : base.bg,
		.flags = base.flags | top.flags,
	};
}
