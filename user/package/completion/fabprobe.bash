# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Completion for bash. The command answers from its own tables.

_fabprobe() {
	local line=${COMP_LINE:0:COMP_POINT} typed=$2 words answer
	# Not COMP_WORDS, which is also split at = and :.
	# shellcheck disable=SC2162 # A backslash keeps a blank within its word.
	read -a words <<<"$line"
	[[ $line != *[^\\][[:space:]] ]] || words+=("")
	mapfile -t answer < <("${1/#\~/$HOME}" complete -- "${words[@]:1}" 2>/dev/null | cut -f 1)
	COMPREPLY=("${answer[@]:1}")
	case ${answer[0]:-} in
	files) compopt -o default ;;
	folders) compopt -o dirnames ;;
	interfaces) mapfile -t COMPREPLY < <(compgen -W "$(sed -n 's/:.*//p' /proc/net/dev)" -- "$typed") ;;
	hosts) mapfile -t COMPREPLY < <(compgen -A hostname -- "$typed") ;;
	commands) mapfile -t COMPREPLY < <(compgen -c -- "$typed") ;;
	esac
}

complete -F _fabprobe fabprobe
