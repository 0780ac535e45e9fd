// Package config reads cronha's settings from files, variables and flags.
//
// Each setting is declared once, as a field of Settings. Flags beat variables,
// which beat the file. Anything doubtful is an error that names the setting and
// where it came from, and no error quotes a password.
package config

import (
	"syscall"
	"time"

	"github.com/cronha/cronha/pkg/job"
	"github.com/cronha/cronha/pkg/logging"
	"github.com/cronha/cronha/pkg/setting"
)

// Settings holds every setting. The tags of a field are:
//
//	key    the YAML key, from which the flag follows; the variable follows from the field's name
//	arg    what the value is called in help; a switch has none
//	unset  the default in words, where it is not a plain value
//	not    "flag" or "file", if the setting cannot come from there
//	for    the one command that has the flag
type Settings struct {
	Redis                RedisAddress   `key:"redis" arg:"ADDRESS" split_words:"true" help:"host:port, or a redis://, rediss:// or unix:// URL"`
	Sentinels            Addresses      `key:"sentinels" arg:"LIST" split_words:"true" help:"every Sentinel, as host:port; wins over redis"`
	SentinelMasterName   Name           `key:"sentinel_master_name" arg:"NAME" split_words:"true" help:"the master that the Sentinels watch"`
	Cluster              Addresses      `key:"cluster" arg:"LIST" split_words:"true" help:"Redis Cluster seed nodes, as host:port; wins over redis"`
	RedisDBNum           setting.Count  `key:"redis_db_num" arg:"N" split_words:"true" help:"the Redis database"`
	RedisUsername        setting.Text   `key:"redis_username" arg:"NAME" split_words:"true" help:"the ACL user on Redis"`
	RedisPassword        Password       `key:"redis_password" not:"flag" split_words:"true" help:"the password on Redis"`
	RedisPasswordFile    setting.Text   `key:"redis_password_file" arg:"FILE" split_words:"true" help:"holds that password; read again on each connection"`
	SentinelUsername     setting.Text   `key:"sentinel_username" arg:"NAME" split_words:"true" help:"the ACL user on the Sentinels"`
	SentinelPassword     Password       `key:"sentinel_password" not:"flag" split_words:"true" help:"the password on the Sentinels"`
	SentinelPasswordFile setting.Text   `key:"sentinel_password_file" arg:"FILE" split_words:"true" help:"holds that password; read again on each connection"`
	TLS                  OptionalSwitch `key:"tls" unset:"on with rediss:// or any tls_ setting" split_words:"true" help:"use TLS, and verify certificates"`
	TLSCaFile            setting.Text   `key:"tls_ca_file" arg:"FILE" unset:"the public roots" split_words:"true" help:"the certificate authorities to trust"`
	TLSCertFile          setting.Text   `key:"tls_cert_file" arg:"FILE" split_words:"true" help:"the client certificate, for mutual TLS"`
	TLSKeyFile           setting.Text   `key:"tls_key_file" arg:"FILE" split_words:"true" help:"that certificate's key"`
	TLSServerName        setting.Text   `key:"tls_server_name" arg:"NAME" unset:"the host dialled" split_words:"true" help:"the name that servers' certificates must bear"`

	TimeoutSec        Lease        `key:"timeout_sec" arg:"SECONDS" split_words:"true" help:"lifetime of the primary lease and of job locks"`
	ServerKeyName     Name         `key:"server_key_name" arg:"KEY" split_words:"true" help:"the key that holds the primary's id; it also names the fleet"`
	LockKeyPrefix     Name         `key:"lock_key_prefix" arg:"PREFIX" split_words:"true" help:"goes before each lock key"`
	FlagFileIsPrimary setting.Text `key:"flag_file_is_primary" arg:"FILE" split_words:"true" help:"exists, and is fresh, only on the primary"`
	ID                Name         `key:"id" arg:"ID" unset:"host name and a digest of the boot id" split_words:"true" help:"this site's name"`
	Priority          Priority     `key:"priority" arg:"N" split_words:"true" help:"a steady site takes over from one of lower priority"`
	HealthURL         HealthURL    `key:"health_url" arg:"URL" split_words:"true" help:"the site competes only while this answers 2xx"`
	Listen            Listen       `key:"listen" arg:"ADDRESS" split_words:"true" help:"where elect serves health endpoints and metrics"`
	MutexServers      MutexServers `key:"mutex_servers" arg:"NAME=URL,..." unset:"default is the Redis above" split_words:"true" help:"the stores that mutex can name: redis:// or memcache:// URLs"`

	Log        logging.Filter `key:"log" arg:"LEVEL" unset:"info for elect and on a terminal, else warn" split_words:"true" help:"off, error, warn, info, debug or trace"`
	LogEncoder logging.Format `key:"log_encoder" arg:"FORMAT" split_words:"true" help:"console or json"`

	Tick                  Name            `key:"tick" arg:"NAME" for:"run" not:"file" split_words:"true" help:"names this scheduled run, which is done once across all sites"`
	MinDelaySec           Delay           `key:"min_delay_sec" arg:"SECONDS" for:"run" split_words:"true" help:"a start this recent, on any site, was this run"`
	Retry                 job.Retry       `key:"retry" arg:"WHO" for:"run" split_words:"true" help:"who may try a failed or lost run again: same-site, any-site or never"`
	StandbyWaitSec        OptionalSeconds `key:"standby_wait_sec" arg:"SECONDS" for:"run" unset:"timeout_sec + 1" split_words:"true" help:"how long a standby covers for the primary"`
	ConnectWaitSec        OptionalSeconds `key:"connect_wait_sec" arg:"SECONDS" for:"run" unset:"timeout_sec; 45 while a Sentinel or Cluster node answers" split_words:"true" help:"how long to wait for Redis"`
	Anywhere              setting.Switch  `key:"anywhere" for:"run" split_words:"true" help:"need no primary: the first site to come runs it"`
	Wait                  setting.Switch  `key:"wait" for:"run" split_words:"true" help:"block until the job may run"`
	StopCommandOnLockFail setting.Switch  `key:"stop_command_on_lock_fail" for:"run" split_words:"true" help:"strict: stop the job when its lock is lost or cannot be renewed in time"`
	StopSignal            StopSignal      `key:"stop_signal" arg:"SIGNAL" for:"run" split_words:"true" help:"stops a job and its descendants"`
	StopTimeoutSec        setting.Seconds `key:"stop_timeout_sec" arg:"SECONDS" for:"run" split_words:"true" help:"the time that they get to obey"`
	KillSignal            StopSignal      `key:"kill_signal" arg:"SIGNAL" for:"run" split_words:"true" help:"follows if they do not"`
	MaxRuntimeSec         setting.Seconds `key:"max_runtime_sec" arg:"SECONDS" for:"run" unset:"no limit" split_words:"true" help:"stop the job after this long, and exit 124"`
	SkipExitCode          ExitCode        `key:"skip_exit_code" arg:"N" for:"run" split_words:"true" help:"the exit code of a skip"`
}

// Defaults returns the settings as they are when nothing is set.
func Defaults() Settings {
	return Settings{
		Redis:              RedisAddress{network: "tcp", address: "127.0.0.1:6379"},
		SentinelMasterName: "mymaster",
		TimeoutSec:         Lease(5 * time.Second),
		ServerKeyName:      "cron:server_name",
		LockKeyPrefix:      "cron:lock:",
		LogEncoder:         logging.Console,
		Retry:              job.SameSite,
		StopSignal:         StopSignal(syscall.SIGTERM),
		StopTimeoutSec:     setting.Seconds(time.Second),
		KillSignal:         StopSignal(syscall.SIGKILL),
	}
}
