#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Sourced after lab.sh: Debian's Slurm, with no accounting.

# start_slurm NODE...: lines of ./slurm.extra go into its configuration.
start_slurm() {
	local node port=17000
	export SLURM_CONF=$PWD/slurm.conf
	# Slurm's resolver gives no IPv4 address on a host that has only 127.0.0.1.
	ip address replace 192.0.2.1/32 dev lo
	mkdir -p state
	echo "# A test may add to this." >>slurm.extra
	mungekey --create --keyfile munge.key
	munged --foreground --force --key-file munge.key --seed-file "$PWD/munge.seed" --socket "$PWD/munge.socket" \
		--pid-file "$PWD/munge.pid" 2>munged.log &
	cat >slurm.conf <<-EOF
		ClusterName=test
		SlurmctldHost=$(hostname -s)(127.0.0.1)
		SlurmUser=root
		AuthInfo=socket=$PWD/munge.socket
		StateSaveLocation=$PWD/state
		SlurmdSpoolDir=$PWD/spool-%n
		SlurmdPidFile=$PWD/slurmd-%n.pid
		ProctrackType=proctrack/pgid
		TaskPlugin=task/none
		MpiDefault=none
		MailProg=/bin/true
		MessageTimeout=60
		ReturnToService=2
		PartitionName=all Nodes=ALL Default=YES OverSubscribe=FORCE
		Include $PWD/slurm.extra
	EOF
	for node; do
		echo "NodeName=$node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 Port=$((++port))"
	done >>slurm.conf
	await 60 munge --no-input --socket munge.socket
	slurmctld -D 2>slurmctld.log &
	for node; do
		slurmd -D -N "$node" 2>"slurmd-$node.log" &
	done
	await 60 is_idle
}

is_idle() {
	same "$(sinfo --noheader --format %T)" idle
}

is_running() {
	squeue --noheader --states=RUNNING --format %i | grep -x "$1"
}

# start_job NODES: prints the id of a job that runs until it is cancelled, or the test's folder has gone.
start_job() {
	local job
	job=$(sbatch --parsable --output /dev/null --time 10 --nodelist "$1" \
		--wrap 'while [ -e slurm.conf ]; do sleep 0.2; done')
	await 60 is_running "$job"
	echo "$job"
}
