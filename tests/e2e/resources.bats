#!/usr/bin/env bats
# What agents are given with --with and .paddock.yaml, and what their plans do to the cache.

load helpers

cached() {
	sqlite3 -cmd '.timeout 60000' "$PADDOCK_HOME/paddock.db" \
		'SELECT directory FROM boundary_cache ORDER BY 1' | sed "s|$SCRATCH/||" | xargs
}
cached_is() { [[ $(cached) == "$1" ]]; }

@test "an agent gets whole boundaries, and its changes go back to each" {
	mkdir ../docs
	echo old | tee ../docs/guide ../note >../private
	paddock resource add docs ../docs
	run -0 paddock run --name a --with src/main.c --with src --with docs --with ../note -- sh -ec \
		'test ! -e ../private; echo new | tee README ../docs/guide >../note'
	assert_equal "$output" \
		"paddock: the agent gets the whole of $REPO, the git work tree that holds src/main.c"
	assert_equal "$(cat ../docs/guide ../note | xargs)" 'old old'
	paddock apply a
	assert_equal "$(cat README ../docs/guide ../note | xargs)" 'new new new'
}

@test "a plan clears its entries when it starts and when it ends, however it ends" {
	make_repo ../shopping
	paddock resource add code .
	for ending in stop quit crash; do
		paddock boundary src ../shopping
		start_agent "$ending" --with=code sleep 600
		assert_equal "$(cached)" shopping
		paddock boundary src
		assert_equal "$(cached)" 'shop/src shopping'
		run -1 paddock resource rm code
		assert_contains "$output" "in use by the agent $ending"
		case $ending in
		stop) paddock stop stop --force ;;
		quit) paddock quit ;;
		crash)
			local supervisor
			supervisor=$(agent_field crash supervisor_pid)
			kill -KILL "$supervisor"
			await is_gone "$supervisor"
			paddock ls
			;;
		esac
		await cached_is shopping
	done
	paddock resource rm code
}

@test "carry needs trust, again after each change" {
	echo .env >.gitignore
	echo made-up >.env
	echo 'carry: [.env]' >.paddock.yaml
	run -1 paddock run -- cat .env
	assert_contains "$output" 'paddock trust'
	assert_contains "$(cd src && paddock trust)" 'carry .env'
	run -0 paddock run -- cat .env
	assert_equal "$output" made-up
	echo '# edited' >>.paddock.yaml
	run -1 paddock run -- cat .env
}
