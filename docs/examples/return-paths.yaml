# Each leaf returns probes to its host in a different way. The last has parallel uplinks.
version: 1
nodes:
  spine: {role: spine, sid: "fcbb:bbbb:20::/48", ports: {p5: {sid: "fcbb:bbbb:e005::/48"}, p6: {sid: "fcbb:bbbb:e006::/48"}}}
  by-ua: {role: leaf, sid: "fcbb:bbbb:11::/48", ports: {down: {sid: "fcbb:bbbb:e009::/48"}}}
  by-udt6: {role: leaf, sid: "fcbb:bbbb:12::/48", decap_sid: "fcbb:bbbb:d000::/48"}
  by-usd: {role: leaf, sid: "fcbb:bbbb:13::/48", usd: true}
  by-srh: {role: leaf, sid: "fcbb:bbbb:14::/48", srh: true}
  parallel:
    role: leaf
    sid: "fcbb:bbbb:15::/48"
    ports: {up1: {sid: "fcbb:bbbb:e001::/48"}, up2: {sid: "fcbb:bbbb:e002::/48"}}
  h1: {role: host, ports: {eth1: {sid: "fcbb:bbbb:d001::/48"}}}
  h2: {role: host, ports: {eth1: {addresses: ["2001:db8:2::2"]}}}
  h3: {role: host, ports: {eth1: {addresses: ["2001:db8:3::2"]}}}
  h4: {role: host, ports: {eth1: {addresses: ["2001:db8:4::2"]}}}
  h5: {role: host, ports: {eth1: {sid: "fcbb:bbbb:100::/48", gateway_mac: "02:00:5e:10:00:05"}}}
links:
  - {endpoints: ["h1:eth1", "by-ua:down"]}
  - {endpoints: ["h2:eth1", "by-udt6:down"]}
  - {endpoints: ["h3:eth1", "by-usd:down"]}
  - {endpoints: ["h4:eth1", "by-srh:down"]}
  - {endpoints: ["h5:eth1", "parallel:down"]}
  - {endpoints: ["by-ua:up", "spine:p1"]}
  - {endpoints: ["by-udt6:up", "spine:p2"]}
  - {endpoints: ["by-usd:up", "spine:p3"]}
  - {endpoints: ["by-srh:up", "spine:p4"]}
  - {endpoints: ["parallel:up1", "spine:p5"]}
  - {endpoints: ["parallel:up2", "spine:p6"]}
