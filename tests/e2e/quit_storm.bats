#!/usr/bin/env bats

load helpers

@test "200 quits at random moments of start-up and flood leave no survivor, file or noise" {
	python3 "$BATS_TEST_DIRNAME/quit_storm.py" 7 200 "$MARK"
}
