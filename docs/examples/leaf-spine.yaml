# Two leaves, two spines and four hosts. Each leaf routes a uSID to each of its hosts.
version: 1
dscp: 26
nodes:
  spine1: {role: spine, sid: "fcbb:bbbb:20::/48"}
  spine2: {role: spine, sid: "fcbb:bbbb:21::/48"}
  leaf1: {role: leaf, sid: "fcbb:bbbb:10::/48"}
  leaf2: {role: leaf, sid: "fcbb:bbbb:11::/48"}
  h1:
    role: host
    ports:
      eth1: {sid: "fcbb:bbbb:100::/48", addresses: [10.0.1.1, "2001:db8:1::2"]}
  h2:
    role: host
    ports:
      eth1: {sid: "fcbb:bbbb:101::/48", addresses: [10.0.2.1, "2001:db8:2::2"]}
  h3:
    role: host
    ports:
      eth1: {sid: "fcbb:bbbb:102::/48", addresses: [10.0.3.1, "2001:db8:3::2"]}
  h4:
    role: host
    ports:
      eth1: {sid: "fcbb:bbbb:103::/48", addresses: [10.0.4.1, "2001:db8:4::2"]}
links:
  - {endpoints: ["h1:eth1", "leaf1:Ethernet8"], speed: 400G}
  - {endpoints: ["h2:eth1", "leaf1:Ethernet12"], speed: 400G}
  - {endpoints: ["h3:eth1", "leaf2:Ethernet8"], speed: 400G}
  - {endpoints: ["h4:eth1", "leaf2:Ethernet12"], speed: 400G}
  - {endpoints: ["leaf1:Ethernet0", "spine1:Ethernet0"]}
  - {endpoints: ["leaf1:Ethernet4", "spine2:Ethernet0"]}
  - {endpoints: ["leaf2:Ethernet0", "spine1:Ethernet4"]}
  - {endpoints: ["leaf2:Ethernet4", "spine2:Ethernet4"]}
