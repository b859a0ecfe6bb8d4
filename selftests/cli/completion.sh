#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Completion, by pressing Tab in bash and in zsh.
# shellcheck source=selftests/support/lib.sh
source "$(dirname "$0")/../support/lib.sh"

SCRIPTS=$TOP/user/package/completion

# What is typed before the Tab, and what the line then reads.
CASES=(
	"atta" "attach"
	"help deny" "help denylist"
	"lab tr" "lab traffic"
	"--json lab fault --one" "--json lab fault --one-way"
	"attach --mode n" "attach --mode native"
	"attach --mode=g" "attach --mode=generic"
	"attach --node status --stat" "attach --node status --stateless"
	"attach --dev lo --span l" "attach --dev lo --span lo"
	"attach --node fab" "attach --node fab"
	"plan -t fabr" "plan -t fabric.yaml"
	"plan --topology=fabr" "plan --topology=fabric.yaml"
	"plan --out fab" "plan --out fabs/"
	"report --json fabr" "report --json fabric.yaml"
	"lab exec h1 sha256s" "lab exec h1 sha256sum"
	"lab exec h1 ls --pin" "lab exec h1 ls --pin"
	"compl" "compl"
)

# press_tab SHELL SETUP: each completed line goes to a file instead of being run.
press_tab() {
	local i
	mkdir fabs
	touch fabric.yaml
	mkfifo keys
	HOME=$PWD TERM=xterm script -qfec "$1" /dev/null <keys >screen &
	exec 3>keys
	echo "$2; touch ready" >&3
	await 30 test -e ready
	for ((i = 0; i < ${#CASES[@]}; i += 2)); do
		printf 'fabprobe %s\t\001echo >line.%d \n' "${CASES[i]}" $i >&3
		await 20 test -s line.$i
		# zsh takes a folder's slash back when no more of the path follows.
		same "$(sed 's,/$,,' line.$i)" "fabprobe ${CASES[i + 1]%/}"
	done
	echo exit >&3
	wait
}

test_bash_completes() {
	press_tab "bash --norc -i" "source '$SCRIPTS/fabprobe.bash'"
}

test_zsh_completes() {
	press_tab "zsh -f -i" "bindkey -e; fpath+=('$SCRIPTS'); autoload compinit; compinit -u -D"
}

test_what_the_help_lists_is_offered() {
	same "$(fabprobe complete -- "" | cut -f 1 | tail -n +2)" "$(fabprobe --help | awk '/^  [a-z]/ { print $1 }')"
	same "$(fabprobe complete -- report -- | cut -f 1 | tail -n +2)" \
		"$(fabprobe report --help | grep -oP '^  (-., |    )\K--\S+')"
	same "$(fabprobe complete -- status --json=)" nothing
	same "$(fabprobe complete -- nonsense --bad "")" nothing
}

run_tests
