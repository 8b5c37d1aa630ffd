// Keeps a random secret in a cookie, and tells Python if the one that it has is another.
export default function ({ data, setStateValue }) {
  const random = () => Array.from(crypto.getRandomValues(new Uint8Array(32)), (b) => b.toString(16).padStart(2, "0"))
  const secret = document.cookie.match(`(?:^|; )${data.cookie}=([0-9a-f]{64})(?:;|$)`)?.[1] ?? data.secret ?? random().join("")
  const secure = location.protocol === "https:" ? "; Secure" : ""
  document.cookie = `${data.cookie}=${secret}; Path=/; Max-Age=${400 * 86400}; SameSite=Strict${secure}`
  if (secret !== data.secret) setStateValue("secret", secret)
}
