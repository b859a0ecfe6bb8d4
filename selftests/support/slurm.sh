#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced after lab.sh: Debian's Slurm, with one node and no accounting.

# start_slurm NODE
start_slurm() {
	export SLURM_CONF=$PWD/slurm.conf
	# Slurm's resolver gives no IPv4 address on a host that has only 127.0.0.1.
	ip address replace 192.0.2.1/32 dev lo
	mkdir -p /run/munge state spool
	mungekey --create --keyfile munge.key
	munged --foreground --force --key-file munge.key --seed-file "$PWD/munge.seed" 2>munged.log &
	cat >slurm.conf <<-EOF
		ClusterName=test
		SlurmctldHost=$(hostname -s)(127.0.0.1)
		SlurmUser=root
		StateSaveLocation=$PWD/state
		SlurmdSpoolDir=$PWD/spool
		ProctrackType=proctrack/pgid
		TaskPlugin=task/none
		MpiDefault=none
		MailProg=/bin/true
		MessageTimeout=60
		ReturnToService=2
		NodeName=$1 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1
		PartitionName=all Nodes=$1 Default=YES
	EOF
	await 60 munge --no-input
	slurmctld -D 2>slurmctld.log &
	slurmd -D -N "$1" 2>slurmd.log &
	await 60 is_idle
}

is_idle() {
	same "$(sinfo --noheader --format %T)" idle
}
