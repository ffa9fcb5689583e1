package testidp

import (
	"fmt"
	"time"
)

// Grant is an entry for auth.json, as if Prime Agent had logged in as clientID.
func (p *Provider) Grant(clientID string) string {
	access, refresh := p.Issue(clientID)
	return fmt.Sprintf(`{"type":"oauth","access":%q,"refresh":%q,"expires":%d,"endpoint":%q,"tokenEndpoint":%q,"clientId":%q,"resource":%[4]q,"issuer":%[7]q}`,
		access, refresh, time.Now().Add(time.Hour).UnixMilli(), p.Endpoint, p.URL+TokenPath, clientID, p.Issuer())
}
