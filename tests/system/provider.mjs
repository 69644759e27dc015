// A real OpenID provider. Its sign-in form takes any password, and the login "sub:name" chooses both.
const [library, port, callback, secret] = process.argv.slice(2);
const { default: Provider } = await import(library);

new Provider(`http://localhost:${port}`, {
  clients: [{ client_id: "4got", client_secret: secret, redirect_uris: [callback] }],
  pkce: { required: () => true },
  claims: { profile: ["preferred_username"] },
  findAccount: (_, id) => ({ accountId: id, claims: () => ({ sub: id, preferred_username: id.split(":")[1] }) }),
}).listen(port, "127.0.0.1");
