// Serves oidc-provider for one resource until stdin closes, and prints its issuer.
// Paths under /test/ let a test watch it and hold it up.
//
//   node oidc-provider.mjs RESOURCE
import { createHash, randomBytes, verify } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider, { errors } from "oidc-provider";

const resource = process.argv[2];
let lifetime = 3;
let refreshes = 0;
let hold;

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(issuer, {
  scopes: ["openid", "offline_access", "tools"],
  ttl: { AccessToken: () => lifetime },
  features: {
    registration: { enabled: true },
    deviceFlow: { enabled: true },
    revocation: { enabled: true },
    dPoP: { enabled: true, nonceSecret: randomBytes(32), requireNonce: () => true },
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo(_ctx, asked) {
        if (asked !== resource) throw new errors.InvalidTarget();
        return { scope: "tools", audience: resource, accessTokenFormat: "opaque" };
      },
    },
  },
});

const sha256 = (text) => createHash("sha256").update(text).digest("base64url");

// provenKey returns the thumbprint of the key that signed a good proof, or null.
function provenKey({ proof, token, method }) {
  const [header, payload, signature] = proof.split(".");
  const [{ jwk }, claims] = [header, payload].map((part) => JSON.parse(Buffer.from(part, "base64url")));
  const key = { key: jwk, format: "jwk", dsaEncoding: "ieee-p1363" };
  const signed = verify("sha256", Buffer.from(`${header}.${payload}`), key, Buffer.from(signature, "base64url"));
  const forThisRequest = claims.htm === method && claims.htu === resource && claims.ath === sha256(token);
  return signed && forThisRequest ? sha256(JSON.stringify(jwk, ["crv", "kty", "x", "y"])) : null;
}

const controls = {
  async accepts(query) {
    const token = await provider.AccessToken.find(query.token);
    const key = query.proof ? provenKey(query) : undefined;
    return token?.aud === resource && token.exp * 1000 > Date.now() && token.jkt === key;
  },
  refreshable: async (query) => Boolean(await provider.RefreshToken.find(query.token)),
  refreshes: () => refreshes,
  lengthen: () => (lifetime = 3600),
  hold: () => Boolean((hold = { reached: Promise.withResolvers(), released: Promise.withResolvers() })),
  held: () => hold.reached.promise,
  release: () => hold.released.resolve(),
};

provider.use(async (ctx, next) => {
  if (ctx.path.startsWith("/test/")) {
    ctx.body = String(await controls[ctx.path.slice("/test/".length)](ctx.query));
    return;
  }
  await next();
  if (ctx.oidc?.params?.grant_type === "refresh_token" && ctx.body?.error !== "use_dpop_nonce") {
    // The old refresh token is spent by now, and only this reply has the new one.
    refreshes++;
    hold?.reached.resolve();
    await hold?.released.promise;
  }
});

server.on("request", provider.callback());
console.log(`issuer ${issuer}`);
process.stdin.on("end", () => process.exit()).resume();
