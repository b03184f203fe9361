#!/bin/bash
# Signs the administrator's certificate. Prints the server CA and the certificate, in base64, on one line.
source lib/common.sh
source lib/service.sh

tls=/var/lib/rancher/k3s/server/tls
must_have_joined

# k3s's own admin certificate lasts a year, and a copy in Pulumi's state would go stale.
ca_ends=$(openssl x509 -in $tls/client-ca.crt -noout -enddate | cut -d = -f 2)
days=$((($(date --date "$ca_ends" +%s) - $(date +%s)) / 86400))
openssl x509 -req -in data/request.pem -out admin.crt -days $days -set_serial "0x$(openssl rand -hex 16)" \
  -CA $tls/client-ca.crt -CAkey $tls/client-ca.key \
  -extfile <(printf '%s\n' keyUsage=critical,digitalSignature extendedKeyUsage=clientAuth) 2>last-try ||
  fail "could not sign the certificate"

echo "$(base64 -w 0 $tls/server-ca.crt) $(base64 -w 0 admin.crt)"
