#!/usr/bin/env bats
# Workspaces as the commands show them. The unit tests have the breadth.
# shellcheck disable=SC2154

load helpers

@test "an agent started in a subdirectory starts there, with the whole repository" {
	cd src
	run -0 paddock run --name deep -- sh -ec 'pwd; echo more >>../README; git commit -qam work'
	assert_contains "$output" "$PWD"
	run -0 paddock diff deep --stat
	assert_contains "$output" README
	assert_equal "$(git status --porcelain)" ""
}

@test "carried paths are there to use and stay out of the diff" {
	echo node_modules >.git/info/exclude
	mkdir node_modules
	echo library >node_modules/index.js
	configure <<<'carry: [node_modules]'
	finish_agent user 'cp node_modules/index.js copied; echo patched >node_modules/index.js'
	run -0 paddock diff user
	assert_contains "$output" +library
	refute_contains "$output" node_modules
}

@test "a directory moved in an overlay is a rename, and outlasts a resume" {
	paddock run --name mover --strategy overlay -- \
		sh -ec 'if test -d src; then mv src lib; git add -A; git commit -qm move; else >lib/again; fi'
	paddock resume mover
	paddock apply mover
	assert_equal "$(echo ./* lib/*)" "./README ./lib lib/again lib/main.c"
}

@test "a single file can be edited in the usual way, and applied" {
	mkdir "$SCRATCH/notes"
	echo todo | tee "$SCRATCH/notes/list" >"$SCRATCH/notes/diary"
	cd "$SCRATCH/notes"
	paddock run --name editor --with list -- sh -ec 'test ! -e diary; sed -i s/todo/done/ list'
	paddock apply editor
	assert_equal "$(cat list diary)" $'done\ntodo'
}

@test "a FIFO alone is work that discard will not drop unasked" {
	finish_agent plumber 'mkfifo pipe'
	run paddock diff plumber
	assert_contains "$output" "a FIFO"
	run -1 paddock discard plumber
	assert_contains "$output" 'pipe: a FIFO'
	assert_contains "$output" 'unapplied work (1 file that no checkpoint can hold)'
	paddock discard plumber --force
	test ! -e "$PADDOCK_HOME/stores"
}

@test "a directory of a hundred repositories gives each its history" {
	mkdir "$SCRATCH/all"
	cd "$SCRATCH/all"
	for n in {1..100}; do cp -rl "$REPO" "$n"; done
	run -0 paddock run -- sh -ec 'git -C 1 log --format=%s; git -C 100 log --format=%s'
	assert_contains "$output" $'First commit\nFirst commit'
}

@test "ls does not complain of an agent that is discarded while it takes its checkpoint" {
	start_agent brief sh -c 'echo work >new; echo written; read -r _'
	await_output brief written
	paddock quit
	# A change that no checkpoint has, however soon after the output one was taken.
	echo more >>"$PADDOCK_HOME/agents/1/workspaces/0/files/new"
	PADDOCK_FAULT=$(hold workspace.record) paddock ls 2>"$SCRATCH/complaints" 3>&- &
	local lister=$!
	await_held workspace.record
	paddock discard brief --force 3>&- &
	await eval 'paddock log | grep -q discarded'
	release workspace.record
	wait "$lister" $!
	assert_equal "$(cat "$SCRATCH/complaints")" ''
}
