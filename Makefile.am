AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir)/tests -I$(builddir) \
	-DSOURCE_DIR='"$(srcdir)"' $(DEPS_CFLAGS)
AM_CFLAGS = -std=gnu11 -fstack-protector-strong -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition -Wwrite-strings \
	-Wpointer-arith -Wimplicit-fallthrough -Wno-missing-field-initializers $(WERROR)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

bin_PROGRAMS = paddock
paddock_SOURCES = src/main.c
paddock_LDADD = libpaddock.a $(DEPS_LIBS) -lm

# Everything but main(), so that the unit tests link the code that ships.
noinst_LIBRARIES = libpaddock.a
libpaddock_a_SOURCES =

check_LIBRARIES = libsupport.a
libsupport_a_SOURCES = tests/unit/support.c tests/unit/support.h
check_PROGRAMS =
LDADD = libsupport.a libpaddock.a $(DEPS_LIBS) $(CMOCKA_LIBS) -lm

EXTRA_PROGRAMS =
BUILT_SOURCES =
CLEANFILES = $(EXTRA_PROGRAMS) $(BUILT_SOURCES)
EXTRA_DIST = README.md demo dev docs profiles tests

test-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_LIBRARIES) $${TEST_PROGRAMS-$(check_PROGRAMS)}
.PHONY: test-programs

check-local:
	$(srcdir)/tests/run --build $(abs_builddir)

include mk/spine.am
include mk/term.am
include mk/workspace.am
include mk/apply.am
include mk/sandbox.am
include mk/console.am
include mk/review.am
include mk/replay.am
include mk/resource.am
include mk/profile.am
include mk/net.am
