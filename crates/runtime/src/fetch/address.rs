//! The IP address policy for fetches, which prevents server-side request forgery.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::{Origin, Url};

/// IPv4 blocks that are not on the public internet, as (network address, prefix length).
const NON_PUBLIC_IPV4_BLOCKS: [([u8; 4], u32); 15] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    // In a public range, but on Azure it routes to the virtual machine's host.
    ([168, 63, 129, 16], 32),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

/// Whether a request for `url` may connect to `address`. A private address is allowed only if the origin of `url` is
/// exactly `user_origin`, the origin that the user supplied.
pub fn can_connect(url: &Url, address: IpAddr, user_origin: Option<&Origin>) -> bool {
    is_public_address(address) || user_origin == Some(&url.origin())
}

/// Whether `address` is on the public internet: not private, loopback, link-local, multicast or reserved.
fn is_public_address(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => NON_PUBLIC_IPV4_BLOCKS.iter().all(|&(block, prefix_length)| {
            (address.to_bits() ^ u32::from_be_bytes(block)) >> (32 - prefix_length) != 0
        }),
        IpAddr::V6(address) => is_public_ipv6(address),
    }
}

fn is_public_ipv6(address: Ipv6Addr) -> bool {
    let is_embedded_ipv4_public = |high_segment: u16, low_segment: u16| {
        is_public_address(Ipv4Addr::from_bits(u32::from(high_segment) << 16 | u32::from(low_segment)).into())
    };
    match address.segments() {
        // NAT64 and 6to4 addresses route to their embedded IPv4 address.
        [0x64, 0xff9b, 0, 0, 0, 0, high_segment, low_segment] | [0x2002, high_segment, low_segment, ..] => {
            is_embedded_ipv4_public(high_segment, low_segment)
        }
        [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] => false,
        [first_segment, ..] => (0x2000..0x4000).contains(&first_segment),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn special_purpose_addresses_are_not_public() {
        let private_addresses = "0.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 169.254.0.1 172.16.0.0 172.31.255.255 \
            192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 \
            64:ff9b:1::1 2001::1 2001:db8::1 2002:7f00:1:: fc00::1 fd00::1 fe80::1 fec0::1 ff02::1";
        let public_addresses = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255 \
            ::ffff:11.0.0.1 64:ff9b::b00:1 2002:b00:1:: 2001:200::1 2a00::1";
        for (addresses, expected) in [(private_addresses, false), (public_addresses, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public_address(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    #[test]
    fn only_the_user_supplied_origin_may_be_private() {
        let user_origin = Url::parse("http://wiki.example:8000/start").unwrap().origin();
        let is_connection_allowed =
            |url: &str, user_origin| can_connect(&url.parse().unwrap(), [10, 0, 0, 1].into(), user_origin);
        assert!(is_connection_allowed("http://WIKI.example:8000/a.css", Some(&user_origin)));
        assert!(!is_connection_allowed("http://wiki.example:8000/", None));
        for other_url in ["http://wiki.example:8001/", "https://wiki.example:8000/", "http://db.example:8000/"] {
            assert!(!is_connection_allowed(other_url, Some(&user_origin)), "{other_url}");
        }
    }
}
