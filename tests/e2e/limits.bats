#!/usr/bin/env bats
# The memory and process caps. Each runaway here is finite, in case no cap stops it.
# shellcheck disable=SC2016,SC2030,SC2031

load helpers

assert_stopped() {
	await_state "$1" stopped
	assert_contains "$(agent_field "$1" reason)" "$2"
}

stop_runaways() {
	configure <<<'limits: {processes: 20}'
	start_agent bystander --memory=48M sleep 600
	start_agent hog --memory=48M sh -c '(head -c 200M /dev/zero; sleep 600) | tail'
	start_agent breeder bash -c 'for i in $(seq 60); do sleep 600 & done; wait'
	assert_stopped hog "memory limit of 48 MiB"
	assert_stopped breeder "process limit of 20"
	assert_equal "$(agent_field bystander state | sed 's/idle/working/')" working
}

# The directories of the cgroups that the agent's program is in.
cgroups_of() {
	grep -o 'paddock-sandbox-.*' "/proc/$(pgrep -P "$(agent_field "$1" pid)")/cgroup" |
		xargs -I{} find /sys/fs/cgroup -type d -name {} 2>/dev/null
}

start_in_cgroups() {
	start_agent "$1" --memory=48M sleep 600
	mapfile -t groups < <(cgroups_of "$1")
	((${#groups[@]})) || skip "this user has no cgroups"
}

are_removed() {
	local group
	for group in "${groups[@]}"; do [[ ! -e $group ]] || return; done
}

@test "a runaway is stopped with the reason, and others carry on" {
	stop_runaways
}

@test "the same without cgroups" {
	export PADDOCK_FAULT=sandbox.cgroup=EACCES
	stop_runaways
}

@test "without cgroups, an agent that is quiet for a while and then multiplies in silence is stopped" {
	((EUID == 0)) || skip "the kernel holds the cap for an ordinary user"
	configure <<<'limits: {processes: 20}'
	PADDOCK_FAULT=sandbox.cgroup=EACCES start_agent late bash -c \
		'read -rt 3 _; for i in $(seq 60); do sleep 600 & done; wait'
	assert_stopped late "process limit of 20"
}

@test "a headless run that a cap stops says so and fails" {
	run paddock run --headless --memory 48M -- sh -c '(head -c 200M /dev/zero; sleep 600) | tail'
	((status != 0))
	assert_contains "$output" "memory limit of 48 MiB"
}

@test "no cgroup is left by a quit, a killed worker or a killed supervisor" {
	start_in_cgroups first
	paddock quit
	are_removed

	start_in_cgroups second
	kill -KILL "$(agent_field second worker_pid)"
	await are_removed

	start_in_cgroups third
	local sandbox worker
	sandbox=$(agent_field third pid) worker=$(agent_field third worker_pid)
	kill -KILL "$(agent_field third supervisor_pid)"
	await is_gone "$sandbox"
	await is_gone "$worker"
	paddock ls
	await are_removed
}
