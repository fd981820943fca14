AM_CPPFLAGS = -include config.h -I$(srcdir)/src -I$(srcdir)/tests -I$(builddir) \
	-DSOURCE_DIR='"$(srcdir)"' $(DEPS_CFLAGS)
AM_CFLAGS = -std=gnu11 -fstack-protector-strong -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition -Wwrite-strings \
	-Wpointer-arith -Wimplicit-fallthrough -Wno-missing-field-initializers $(WERROR)
AM_LDFLAGS = -Wl,--as-needed -Wl,--export-dynamic-symbol=mbedtls_x509_crt_parse_file
ARFLAGS = cr

EXTRA_DIST = .ci .clang-format .clang-tidy .gitignore completions debian demo dev docs man \
	profiles tests

# Those directories are copied whole, with whatever a build or a test has left in them.
dist-hook:
	find '$(distdir)' -type d -exec chmod u+w {} +
	cd '$(distdir)' && rm -f $(check_PROGRAMS) $(EXTRA_PROGRAMS) && find . -depth \
		\( -name '*.o' -o -name '*~' -o -name .deps -o -name .dirstamp -o -name __pycache__ \) \
		-exec rm -rf {} +
	test ! -e '$(srcdir)/.git' || git -C '$(srcdir)' ls-files -z --others --directory -- $(EXTRA_DIST) | \
		(cd '$(distdir)' && xargs -0 rm -rf --)

bin_PROGRAMS = paddock
paddock_SOURCES = src/main.c
paddock_LDADD = libpaddock.a $(DEPS_LIBS) -lm

man_MANS = paddock-config.5
if !CROSS_COMPILING
man_MANS += paddock.1
endif
FILL_MAN = sed -e 's|@VERSION[@]|$(VERSION)|g' -e 's|@docdir[@]|$(docdir)|g'

paddock.1: man/paddock.1.in paddock$(EXEEXT)
	$(AM_V_GEN)./paddock$(EXEEXT) __manual >$@.commands && \
		$(FILL_MAN) -e '/^@COMMANDS[@]$$/{r $@.commands' -e 'd;}' $(srcdir)/man/paddock.1.in >$@.new && \
		rm $@.commands && mv $@.new $@
paddock-config.5: man/paddock-config.5.in Makefile
	$(AM_V_GEN)$(FILL_MAN) $(srcdir)/man/paddock-config.5.in >$@.new && mv $@.new $@

bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
fishcompletiondir = $(datadir)/fish/vendor_completions.d
bashcompletion_DATA = completions/paddock
zshcompletion_DATA = completions/_paddock
fishcompletion_DATA = completions/paddock.fish

dist_doc_DATA = README.md
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)/docs'
	$(INSTALL_DATA) $(srcdir)/docs/*.md $(srcdir)/docs/*.png '$(DESTDIR)$(docdir)/docs'
uninstall-local:
	for page in $(srcdir)/docs/*; do rm -f '$(DESTDIR)$(docdir)'/docs/"$${page##*/}"; done
	-rmdir '$(DESTDIR)$(docdir)/docs' 2>/dev/null

# The shim is linked first, against libc alone, and image.c carries it.
noinst_PROGRAMS = paddock-shim
paddock_shim_SOURCES = src/core/sandbox/shim/main.c src/core/sandbox/wire.c \
	src/core/sandbox/shim/children.c src/core/sandbox/shim/children.h \
	src/core/sandbox/shim/procfs.c src/core/sandbox/shim/procfs.h \
	src/core/sandbox/shim/setup.c src/core/sandbox/shim/setup.h \
	src/base/buffer.c src/base/clock.c src/base/fd.c src/base/fields.c src/base/memory.c \
	src/base/strlist.c src/base/units.c
paddock_shim_LDADD = -lm
paddock_shim_LDFLAGS = $(AM_LDFLAGS) -s

# Files that are built into the binary.
src/core/sandbox/image.$(OBJEXT): paddock-shim$(EXEEXT)
src/cli/demo.$(OBJEXT): demo/make-shop.sh demo/scripted-agent.sh
src/core/profile/definition.$(OBJEXT): profiles/claude.yaml profiles/codex.yaml \
	profiles/gemini.yaml profiles/opencode.yaml profiles/shell.yaml

# Everything but main(), so that the unit tests link the code that ships.
noinst_LIBRARIES = libpaddock.a
libpaddock_a_SOURCES =

libpaddock_a_SOURCES += \
	src/base/buffer.c src/base/buffer.h src/base/clock.c src/base/clock.h src/base/embed.h \
	src/base/error.c src/base/error.h src/base/fault.c src/base/fault.h src/base/fd.c \
	src/base/fd.h src/base/fields.c src/base/fields.h src/base/file.c src/base/file.h \
	src/base/json.c src/base/json.h \
	src/base/members.c src/base/members.h src/base/memory.c src/base/memory.h \
	src/base/path.c src/base/path.h src/base/process.c src/base/process.h \
	src/base/progress.c src/base/progress.h src/base/scratch.c src/base/scratch.h \
	src/base/strlist.c src/base/strlist.h src/base/text.c src/base/text.h src/base/units.c \
	src/base/units.h

libpaddock_a_SOURCES += \
	src/store/agent_info.c src/store/agent_info.h src/store/boundary_cache.c \
	src/store/boundary_cache.h src/store/boundary_cache_stats.h src/store/catalog.c \
	src/store/catalog.h src/store/db.c src/store/db.h src/store/integrity.c \
	src/store/integrity.h src/store/log.c src/store/log.h src/store/reserve.c \
	src/store/reserve.h src/store/resources.c src/store/resources.h src/store/salvage.c \
	src/store/salvage.h src/store/schema.c src/store/schema.h

libpaddock_a_SOURCES += \
	src/store/recording/appender.c src/store/recording/appender.h \
	src/store/recording/chunk.c src/store/recording/chunk.h src/store/recording/cursor.c \
	src/store/recording/cursor.h src/store/recording/lock.c src/store/recording/lock.h \
	src/store/recording/mark.h src/store/recording/recording.c \
	src/store/recording/recording.h src/store/recording/scanner.c \
	src/store/recording/scanner.h

libpaddock_a_SOURCES += \
	src/core/home.c src/core/home.h src/core/job.c src/core/job.h

libpaddock_a_SOURCES += \
	src/core/agent/changes.c src/core/agent/changes.h src/core/agent/gate.c \
	src/core/agent/gate.h src/core/agent/grants.c src/core/agent/grants.h \
	src/core/agent/orders.c src/core/agent/orders.h src/core/agent/spec.c \
	src/core/agent/spec.h

libpaddock_a_SOURCES += \
	src/core/client/client.c src/core/client/client.h src/core/client/control.c \
	src/core/client/control.h src/core/client/draft.c src/core/client/draft.h \
	src/core/client/launch.c src/core/client/launch.h src/core/client/upkeep.c \
	src/core/client/upkeep.h

libpaddock_a_SOURCES += \
	src/core/config/config.c src/core/config/config.h src/core/config/node.c \
	src/core/config/node.h src/core/config/node_parse.c src/core/config/trust.c \
	src/core/config/trust.h

libpaddock_a_SOURCES += \
	src/core/events/formats.c src/core/events/formats.h src/core/events/scribe.c \
	src/core/events/scribe.h src/core/events/transcript.c src/core/events/transcript.h

libpaddock_a_SOURCES += \
	src/core/net/address.c src/core/net/address.h src/core/net/allowlist.c \
	src/core/net/allowlist.h src/core/net/always.c src/core/net/always.h src/core/net/body.c \
	src/core/net/body.h src/core/net/bridge.c src/core/net/bridge.h src/core/net/dial.c \
	src/core/net/dial.h src/core/net/endpoint.c src/core/net/endpoint.h \
	src/core/net/exchange.c src/core/net/exchange.h src/core/net/http.c src/core/net/http.h \
	src/core/net/ledger.c src/core/net/ledger.h src/core/net/listener.c \
	src/core/net/listener.h src/core/net/lookup.c src/core/net/lookup.h \
	src/core/net/permit.c src/core/net/permit.h src/core/net/proxy.c src/core/net/proxy.h \
	src/core/net/relay.c src/core/net/relay.h src/core/net/upstream.c \
	src/core/net/upstream.h

libpaddock_a_SOURCES += \
	src/core/plan/file.c src/core/plan/file.h

libpaddock_a_SOURCES += \
	src/core/profile/conversation.c src/core/profile/conversation.h \
	src/core/profile/definition.c src/core/profile/definition.h src/core/profile/dwelling.c \
	src/core/profile/dwelling.h src/core/profile/profile.c src/core/profile/profile.h \
	src/core/profile/rules.c src/core/profile/rules.h src/core/profile/seeds.c \
	src/core/profile/seeds.h src/core/profile/template.c src/core/profile/template.h

libpaddock_a_SOURCES += \
	src/core/protocol/channel.c src/core/protocol/channel.h src/core/protocol/endpoint.c \
	src/core/protocol/endpoint.h src/core/protocol/loop.c src/core/protocol/loop.h \
	src/core/protocol/message.c src/core/protocol/message.h

libpaddock_a_SOURCES += \
	src/core/replay/cast.c src/core/replay/cast.h src/core/replay/checkpoints.c \
	src/core/replay/checkpoints.h src/core/replay/chronicle.c src/core/replay/chronicle.h \
	src/core/replay/export.h src/core/replay/export_cast.c src/core/replay/export_text.c \
	src/core/replay/follow.c src/core/replay/follow.h src/core/replay/hits.c \
	src/core/replay/hits.h src/core/replay/lanes.h src/core/replay/mask.c \
	src/core/replay/mask.h src/core/replay/masked.c src/core/replay/masked.h \
	src/core/replay/needle.c src/core/replay/needle.h src/core/replay/player.c \
	src/core/replay/player.h src/core/replay/playhead.c src/core/replay/playhead.h \
	src/core/replay/recorder.c src/core/replay/recorder.h src/core/replay/replay.c \
	src/core/replay/replay.h src/core/replay/retention.c src/core/replay/retention.h \
	src/core/replay/search.c src/core/replay/search.h src/core/replay/sighting.c \
	src/core/replay/sighting.h src/core/replay/sweep.c src/core/replay/sweep.h \
	src/core/replay/timeline.c src/core/replay/timeline.h src/core/replay/unstyle.c \
	src/core/replay/unstyle.h

libpaddock_a_SOURCES += \
	src/core/resource/batch.c src/core/resource/batch.h src/core/resource/boundary.c \
	src/core/resource/boundary.h src/core/resource/keeper.c src/core/resource/keeper.h \
	src/core/resource/left_out.c src/core/resource/left_out.h src/core/resource/port.c \
	src/core/resource/port.h src/core/resource/port_client.c src/core/resource/pressure.c \
	src/core/resource/pressure.h src/core/resource/reach.c src/core/resource/reach.h \
	src/core/resource/real_path.c src/core/resource/real_path.h src/core/resource/registry.c \
	src/core/resource/registry.h src/core/resource/remote.c src/core/resource/remote.h \
	src/core/resource/remote_git.c src/core/resource/remote_git.h \
	src/core/resource/remote_subpath.c src/core/resource/remote_subpath.h \
	src/core/resource/resolve.c src/core/resource/resolve.h src/core/resource/url.c \
	src/core/resource/url.h src/core/resource/worktree.c src/core/resource/worktree.h

libpaddock_a_SOURCES += \
	src/core/review/apply.c src/core/review/apply.h src/core/review/apply_record.c \
	src/core/review/apply_record.h src/core/review/archive.c src/core/review/archive.h \
	src/core/review/blob.c src/core/review/blob.h src/core/review/branch.c \
	src/core/review/bring.c src/core/review/bring.h src/core/review/bundle.c \
	src/core/review/bundle.h src/core/review/changes.c src/core/review/changes.h \
	src/core/review/commit.c src/core/review/commit.h src/core/review/convert.c \
	src/core/review/convert.h src/core/review/diff.c src/core/review/diff.h \
	src/core/review/diff_parts.h src/core/review/entry.c src/core/review/entry.h \
	src/core/review/forecast.c src/core/review/forecast.h src/core/review/graft.c \
	src/core/review/graft.h src/core/review/hostgit.c src/core/review/hostgit.h \
	src/core/review/hunks.c src/core/review/hunks.h src/core/review/journal.c \
	src/core/review/journal.h src/core/review/label.c src/core/review/label.h \
	src/core/review/ledger.c src/core/review/ledger.h src/core/review/merge.c \
	src/core/review/merge.h src/core/review/patch.c src/core/review/patch.h \
	src/core/review/pick.c src/core/review/rebase.c src/core/review/rebase.h \
	src/core/review/refs.c src/core/review/refs.h src/core/review/rescue.c \
	src/core/review/rescue.h src/core/review/risk.c src/core/review/risk.h \
	src/core/review/scaffold.c src/core/review/scaffold.h src/core/review/swap.c \
	src/core/review/swap.h src/core/review/undo.c src/core/review/words.c

libpaddock_a_SOURCES += \
	src/core/sandbox/bwrap.c src/core/sandbox/bwrap.h src/core/sandbox/cgroup.c \
	src/core/sandbox/cgroup.h src/core/sandbox/exposure.c src/core/sandbox/exposure.h \
	src/core/sandbox/filter.c src/core/sandbox/filter.h src/core/sandbox/guests.c \
	src/core/sandbox/guests.h src/core/sandbox/hide.c src/core/sandbox/hide.h \
	src/core/sandbox/identity.c src/core/sandbox/identity.h src/core/sandbox/image.c \
	src/core/sandbox/image.h src/core/sandbox/layout.c src/core/sandbox/layout.h \
	src/core/sandbox/limiter.c src/core/sandbox/limiter.h src/core/sandbox/limits.c \
	src/core/sandbox/limits.h src/core/sandbox/mount.c src/core/sandbox/mount.h \
	src/core/sandbox/oneshot.c src/core/sandbox/remedy.c src/core/sandbox/remedy.h \
	src/core/sandbox/request.c src/core/sandbox/request.h src/core/sandbox/root.c \
	src/core/sandbox/root.h src/core/sandbox/sandbox.c src/core/sandbox/sandbox.h \
	src/core/sandbox/toolchain.c src/core/sandbox/toolchain.h src/core/sandbox/usage.c \
	src/core/sandbox/usage.h src/core/sandbox/wire.c src/core/sandbox/wire.h

libpaddock_a_SOURCES += \
	src/core/supervisor/admission.c src/core/supervisor/admission.h \
	src/core/supervisor/consumer.c src/core/supervisor/consumer.h \
	src/core/supervisor/logbook.c src/core/supervisor/logbook.h src/core/supervisor/notify.c \
	src/core/supervisor/notify.h src/core/supervisor/outcome.c src/core/supervisor/outcome.h \
	src/core/supervisor/peer.c src/core/supervisor/peer.h src/core/supervisor/plan.c \
	src/core/supervisor/plan.h src/core/supervisor/quit.c src/core/supervisor/quit.h \
	src/core/supervisor/reaper.c src/core/supervisor/reaper.h src/core/supervisor/recovery.c \
	src/core/supervisor/recovery.h src/core/supervisor/requests.c \
	src/core/supervisor/requests.h src/core/supervisor/roster.c src/core/supervisor/roster.h \
	src/core/supervisor/runner.c src/core/supervisor/runner.h src/core/supervisor/state.h \
	src/core/supervisor/supervisor.c src/core/supervisor/supervisor.h

libpaddock_a_SOURCES += \
	src/core/term/codec.c src/core/term/codec.h src/core/term/feed.c src/core/term/history.c \
	src/core/term/history.h src/core/term/key.h src/core/term/key_encode.c \
	src/core/term/key_name.c src/core/term/key_parser.c src/core/term/key_sequence.c \
	src/core/term/key_sequence.h src/core/term/key_table.h src/core/term/mode.c \
	src/core/term/mode.h src/core/term/osc.c src/core/term/osc.h src/core/term/packed.c \
	src/core/term/packed.h src/core/term/parser.c src/core/term/parser.h \
	src/core/term/plain.c src/core/term/plain.h src/core/term/print.c src/core/term/print.h \
	src/core/term/query.c src/core/term/query.h src/core/term/resize.c src/core/term/row.c \
	src/core/term/row.h src/core/term/save.c src/core/term/scan.c src/core/term/scan.h \
	src/core/term/screen.c src/core/term/screen.h src/core/term/state.h \
	src/core/term/style.c src/core/term/style.h src/core/term/term.c src/core/term/term.h \
	src/core/term/unicode.c src/core/term/unicode.h

libpaddock_a_SOURCES += \
	src/core/worker/check.c src/core/worker/check.h src/core/worker/checkpoints.c \
	src/core/worker/checkpoints.h src/core/worker/life.c src/core/worker/life.h \
	src/core/worker/network.c src/core/worker/network.h src/core/worker/prepare.c \
	src/core/worker/prepare.h src/core/worker/probe.c src/core/worker/probe.h \
	src/core/worker/pty.c src/core/worker/pty.h src/core/worker/pump.c \
	src/core/worker/pump.h src/core/worker/report.c src/core/worker/report.h \
	src/core/worker/shells.c src/core/worker/shells.h src/core/worker/state.h \
	src/core/worker/status.c src/core/worker/status.h src/core/worker/stream.c \
	src/core/worker/stream.h src/core/worker/tape.c src/core/worker/tape.h \
	src/core/worker/typist.c src/core/worker/typist.h src/core/worker/viewers.c \
	src/core/worker/viewers.h src/core/worker/worker.c src/core/worker/worker.h

libpaddock_a_SOURCES += \
	src/core/workspace/beneath.c src/core/workspace/beneath.h src/core/workspace/capture.c \
	src/core/workspace/capture.h src/core/workspace/checkpoint.c \
	src/core/workspace/checkpoint.h src/core/workspace/copy.c src/core/workspace/copy.h \
	src/core/workspace/create.c src/core/workspace/crew.c src/core/workspace/crew.h \
	src/core/workspace/history.c src/core/workspace/history.h src/core/workspace/ignore.c \
	src/core/workspace/ignore.h src/core/workspace/index.c src/core/workspace/index.h \
	src/core/workspace/inherit.c src/core/workspace/inherit.h src/core/workspace/layer.c \
	src/core/workspace/layer.h src/core/workspace/libgit2.c src/core/workspace/libgit2.h \
	src/core/workspace/manifest.c src/core/workspace/manifest.h \
	src/core/workspace/mounting.c src/core/workspace/mounting.h src/core/workspace/overlay.c \
	src/core/workspace/overlay.h src/core/workspace/populate.c src/core/workspace/populate.h \
	src/core/workspace/prune.c src/core/workspace/prune.h src/core/workspace/reclaim.c \
	src/core/workspace/reclaim.h src/core/workspace/record.c src/core/workspace/record.h \
	src/core/workspace/repository.c src/core/workspace/repository.h \
	src/core/workspace/restore.c src/core/workspace/scan.c src/core/workspace/scan.h \
	src/core/workspace/scan_listing.c src/core/workspace/scan_rules.c \
	src/core/workspace/scan_walk.h \
	src/core/workspace/seed.c src/core/workspace/seed.h src/core/workspace/seed_config.c \
	src/core/workspace/seed_config.h src/core/workspace/set.c src/core/workspace/set.h \
	src/core/workspace/snapshot.c src/core/workspace/snapshot.h src/core/workspace/source.c \
	src/core/workspace/source.h src/core/workspace/store.c src/core/workspace/store.h \
	src/core/workspace/tally.c src/core/workspace/tally.h src/core/workspace/tree.c \
	src/core/workspace/tree.h src/core/workspace/workspace.h src/core/workspace/writer.c \
	src/core/workspace/writer.h

libpaddock_a_SOURCES += \
	src/tui/badge.c src/tui/badge.h src/tui/board.c src/tui/board.h src/tui/canvas.c \
	src/tui/canvas.h src/tui/color.c src/tui/color.h src/tui/console.c src/tui/console.h \
	src/tui/desktop.c src/tui/desktop.h src/tui/editor.c src/tui/editor.h src/tui/errand.c \
	src/tui/errand.h src/tui/frame.c src/tui/frame.h src/tui/help.c src/tui/help.h \
	src/tui/keymap.c src/tui/keymap.h src/tui/keymaps.c src/tui/keymaps.h src/tui/lineup.c \
	src/tui/lineup.h src/tui/painter.c src/tui/painter.h src/tui/panel.c src/tui/panel.h \
	src/tui/pen.c src/tui/pen.h src/tui/prompt.c src/tui/prompt.h src/tui/relay.c \
	src/tui/relay.h src/tui/screen.c src/tui/screen.h src/tui/scroll.c src/tui/scroll.h \
	src/tui/scrollback.c src/tui/scrollback.h src/tui/shell.c src/tui/shell.h src/tui/span.c \
	src/tui/span.h src/tui/style.c src/tui/style.h src/tui/terminfo.c src/tui/terminfo.h \
	src/tui/theme.c src/tui/theme.h src/tui/tile.c src/tui/tile.h src/tui/tty.c \
	src/tui/tty.h src/tui/ui.c src/tui/ui.h src/tui/view.h

libpaddock_a_SOURCES += \
	src/tui/live/actions.c src/tui/live/actions.h src/tui/live/attention.c \
	src/tui/live/attention.h src/tui/live/cache_view.c src/tui/live/cache_view.h \
	src/tui/live/conflicts.c src/tui/live/conflicts.h src/tui/live/desk.c \
	src/tui/live/desk.h src/tui/live/form.c src/tui/live/form.h src/tui/live/log_view.c \
	src/tui/live/log_view.h src/tui/live/question.c src/tui/live/question.h \
	src/tui/live/screens.c src/tui/live/screens.h \
	src/tui/live/typing.c src/tui/live/typing.h

libpaddock_a_SOURCES += \
	src/tui/replay/hunt.c src/tui/replay/hunt.h src/tui/replay/reach.c \
	src/tui/replay/reach.h src/tui/replay/replay_keys.c src/tui/replay/replay_state.h \
	src/tui/replay/replay_view.c src/tui/replay/replay_view.h src/tui/replay/scrubber.c \
	src/tui/replay/scrubber.h src/tui/replay/search_view.c src/tui/replay/search_view.h \
	src/tui/replay/sessions_view.c src/tui/replay/sessions_view.h

libpaddock_a_SOURCES += \
	src/tui/review/agent_view.c src/tui/review/agent_view.h src/tui/review/apply_dialog.c \
	src/tui/review/apply_dialog.h src/tui/review/apply_job.c src/tui/review/apply_job.h \
	src/tui/review/apply_words.c src/tui/review/apply_words.h \
	src/tui/review/card.c src/tui/review/card.h src/tui/review/checkpoint_list.c \
	src/tui/review/checkpoint_list.h \
	src/tui/review/code.c src/tui/review/code.h \
	src/tui/review/comment.c src/tui/review/compare.c src/tui/review/diff_apply.c \
	src/tui/review/diff_keys.c src/tui/review/diff_layout.c \
	src/tui/review/diff_view.c src/tui/review/diff_view.h src/tui/review/document.c \
	src/tui/review/document.h src/tui/review/file_list.c src/tui/review/file_list.h \
	src/tui/review/label.c src/tui/review/label.h src/tui/review/pager.c \
	src/tui/review/pager.h src/tui/review/pager_load.c src/tui/review/picks.c \
	src/tui/review/picks.h \
	src/tui/review/review.h src/tui/review/row.c src/tui/review/row.h src/tui/review/sheet.c \
	src/tui/review/sheet.h src/tui/review/timeline.c

libpaddock_a_SOURCES += \
	src/cli/agents.c src/cli/apply.c src/cli/attend.c src/cli/attend.h src/cli/boundary.c \
	src/cli/cache.c src/cli/cancel.c src/cli/cancel.h src/cli/checkpoints.c \
	src/cli/command.c src/cli/command.h src/cli/commands.c src/cli/commands.h \
	src/cli/complete.c src/cli/complete.h src/cli/manual.c src/cli/manual.h \
	src/cli/console.c src/cli/console.h src/cli/demo.c src/cli/diff.c src/cli/diff_print.c \
	src/cli/diff_print.h src/cli/discard.c src/cli/doctor.c src/cli/export.c src/cli/forward.c src/cli/gc.c \
	src/cli/headless.c src/cli/headless.h src/cli/help.c src/cli/help.h src/cli/log.c \
	src/cli/login.c src/cli/ls.c src/cli/ls.h src/cli/plan.c src/cli/print.c src/cli/print.h \
	src/cli/replay.c src/cli/replay.h src/cli/resource.c \
	src/cli/run.c src/cli/search.c src/cli/quit.c src/cli/quit.h src/cli/sessions.c \
	src/cli/shell.c src/cli/subject.c src/cli/subject.h src/cli/trust.c src/cli/wait.c

check_LIBRARIES = libsupport.a
libsupport_a_SOURCES = \
	tests/fuzz/cast.c tests/fuzz/events.c tests/fuzz/frames.c tests/fuzz/key.c \
	tests/fuzz/proxy.c tests/fuzz/recording.c tests/fuzz/targets.h tests/fuzz/term.c \
	tests/fuzz/uses.h \
	tests/unit/recording_support.c tests/unit/recording_support.h tests/unit/resource_lab.c \
	tests/unit/resource_lab.h tests/unit/sandbox_rig.c tests/unit/sandbox_rig.h \
	tests/unit/scene.c tests/unit/scene.h tests/unit/support.c tests/unit/support.h \
	tests/unit/term_support.c tests/unit/term_support.h tests/unit/workspace_yard.c \
	tests/unit/workspace_yard.h
check_PROGRAMS = \
	tests/unit/apply_test tests/unit/base_test tests/unit/board_test \
	tests/unit/boundary_test tests/unit/cast_test tests/unit/config_test \
	tests/unit/diff_test tests/unit/export_test tests/unit/fuzz_test tests/unit/journal_test \
	tests/unit/keeper_test tests/unit/key_test tests/unit/merge_test tests/unit/net_test \
	tests/unit/plain_test tests/unit/protocol_test tests/unit/proxy_test \
	tests/unit/recording_test \
	tests/unit/remote_test tests/unit/replay_test tests/unit/repositories_test \
	tests/unit/resolve_test tests/unit/retention_test tests/unit/review_view_test \
	tests/unit/sandbox_files_test tests/unit/sandbox_limits_test tests/unit/sandbox_test \
	tests/unit/search_test tests/unit/sync_test tests/unit/term_resize_test \
	tests/unit/term_state_test tests/unit/term_test tests/unit/term_tmux_test \
	tests/unit/transcript_test tests/unit/tui_draw_test tests/unit/tui_keys_test \
	tests/unit/workspace_checkpoint_test tests/unit/workspace_create_test \
	tests/unit/workspace_ignore_test tests/unit/workspace_repository_test
LDADD = libsupport.a libpaddock.a $(DEPS_LIBS) $(CMOCKA_LIBS) -lm

test-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_LIBRARIES) $${TEST_PROGRAMS-$(check_PROGRAMS)}
.PHONY: test-programs

# CHECK may hold the options and files of tests/run.
check-local:
	$(srcdir)/tests/run --build '$(abs_builddir)' $(CHECK)

installcheck-local:
	$(srcdir)/tests/install/check '$(DESTDIR)$(bindir)/paddock' $(VERSION)

# Each benchmark makes its own helper.
EXTRA_PROGRAMS = tests/bench/checkpoint tests/bench/discover tests/bench/emulator \
	tests/bench/replay_record
CLEANFILES = $(EXTRA_PROGRAMS) $(man_MANS)
tests_bench_checkpoint_LDADD = $(paddock_LDADD)
tests_bench_discover_LDADD = $(DEPS_LIBS) -lgit2
tests_bench_emulator_LDADD = $(paddock_LDADD) -lvterm
tests_bench_replay_record_LDADD = $(paddock_LDADD)
