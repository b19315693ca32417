package calltest

import (
	"testing"

	"bunraku/internal/testenv"
)

// moduleCalls are calls of Debian's modules, with what their Ruby gives.
var moduleCalls = map[string]string{
	`[true, false, undef, 'TRUE', 'true or False', 'Full', 0, 1.5].map |$v| { apache::bool2httpd($v) }`: `['On', 'Off', 'Off', 'On', 'Off', 'Full', '0', '1.5']`,

	`mysql::password('password')`: `'*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19'`,
	`mysql::password('')`:         `''`,
	`mysql::password("x*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19\ny")`: `"x*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19\ny"`,

	`[undef, false, '50%', '12.5%', '0%', 64, '010'].map |$v| { memcached::max_memory($v) }`: `[1886, 1886, 993, 248, 0, 64, 10]`,

	`['<SERVICE DEFAULT>', '<service default>', undef, ['<SERVICE DEFAULT>']].map |$v| { is_service_default($v) }`: `[true, false, false, false]`,

	`inet6_prefix(['::1', '[fe80::1]:11211', 'inet6:[::1]', '10.0.0.1:80', 'host', ''])`: `['inet6:[::1]', 'inet6:[fe80::1]:11211', 'inet6:[::1]', '10.0.0.1:80', 'host', '']`,
	`[inet6_prefix(['::']), inet6_prefix([])]`:                                           `['inet6:[::]', []]`,
	`normalize_ip_for_uri(['2001:DB8::1', '[::1]', '10.0.0.1', 'host'])`:                 `['[2001:DB8::1]', '[::1]', '10.0.0.1', 'host']`,

	`validate_network_vlan_ranges(['net:1:4094', '0:0', 'net', 'net:5', '', 'a:b:1:2'])`: `['net:1:4094', '0:0', 'net', 'net:5', '', 'a:b:1:2']`,
	`validate_vni_ranges('0:16777215')`:                                                  `['0:16777215']`,
	`validate_tunnel_id_ranges(['1:1000001', undef])`:                                    `['1:1000001', undef]`,

	`with() || { ensure_resource(notify, 80, {message => a}) ensure_resource(notify, [80, 81], {message => a}) getparam(Notify['81'], message) }`: `'a'`,
}

func checkModuleCalls(t *testing.T, evaluate func(string) (string, error)) {
	for code, want := range moduleCalls {
		if got, err := evaluate("String([" + code + "], '%p')"); got != "["+want+"]" || err != nil {
			t.Errorf("%s\n got %s, %v\nwant [%s]", code, got, err, want)
		}
	}
}

func TestModulesFunctionsNeedNoRuby(t *testing.T) {
	checkModuleCalls(t, evaluator(t, testenv.Modulepath(t)))
}

func TestModulesFunctionsGiveTheSameInRuby(t *testing.T) {
	checkModuleCalls(t, evaluatorWith(t, map[string]string{
		"modulepath": testenv.Modulepath(t), "ruby": testenv.Program(t, "ruby"), "twins": "false",
	}))
}
