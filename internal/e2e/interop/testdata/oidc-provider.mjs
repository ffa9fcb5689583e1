// Serves oidc-provider for one resource until stdin closes, and prints its issuer.
// Paths under /test/ let a test watch it and hold it up.
//
//   node oidc-provider.mjs RESOURCE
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
    resourceIndicators: {
      enabled: true,
      getResourceServerInfo(_ctx, asked) {
        if (asked !== resource) throw new errors.InvalidTarget();
        return { scope: "tools", audience: resource, accessTokenFormat: "opaque" };
      },
    },
  },
});

const controls = {
  async accepts(query) {
    const token = await provider.AccessToken.find(query.token);
    return token?.aud === resource && token.exp * 1000 > Date.now();
  },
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
  if (ctx.oidc?.params?.grant_type === "refresh_token") {
    // The old refresh token is spent by now, and only this reply has the new one.
    refreshes++;
    hold?.reached.resolve();
    await hold?.released.promise;
  }
});

server.on("request", provider.callback());
console.log(`issuer ${issuer}`);
process.stdin.on("end", () => process.exit()).resume();
