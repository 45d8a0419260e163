//! Why traffic can't be checked.

messages! {
    unreadable(what: Message, error: Message) =
        "Toolrail can't check the {what}: {error}",
        "Toolrail 無法檢查這個{what}：{error}";
    too_large(what: Message) =
        "Toolrail can't check the {what}: it is over the limit of 32 MiB",
        "Toolrail 無法檢查這個{what}：大小超過 32 MiB 的上限";
    not_utf8(what: Message) =
        "Toolrail can't check the {what}: it is not valid UTF-8",
        "Toolrail 無法檢查這個{what}：內容不是有效的 UTF-8";
    unknown_coding() =
        "Toolrail can't check the request: it is compressed, and not once with gzip or zstd",
        "Toolrail 無法檢查這個請求：內容經過壓縮，而且不是只以 gzip 或 zstd 壓縮一次";
    damaged() =
        "Toolrail can't check the request: it is damaged, or not compressed as its `Content-Encoding` says",
        "Toolrail 無法檢查這個請求：內容已損毀，或壓縮方式與 `Content-Encoding` 不符";
    compressed_response() =
        "Toolrail can't check the response: it is compressed",
        "Toolrail 無法檢查壓縮過的回應";
    redirected() =
        "Toolrail can't check the response: the upstream redirected, which would lead the client around \
        the guard",
        "Toolrail 無法檢查這個回應：上游伺服器要求重新導向，用戶端會因此不受防護";
    ambiguous_route(route: &str) =
        "Toolrail refused `{route}`: servers would read its path differently.",
        "Toolrail 已拒絕 `{route}`：各伺服器對這個路徑的解讀並不一致。";
    unknown_route(route: &str) =
        "Toolrail refused `{route}`: it can't check this route. To forward it unchecked, list it under \
        `exempt_routes`.",
        "Toolrail 已拒絕 `{route}`：無法檢查這個路由。列在 `exempt_routes` 中的路由才會直接轉送。";
    web_socket() =
        "Toolrail can't check a WebSocket. It checks this route over HTTP.",
        "Toolrail 無法檢查 WebSocket。這個路由只能透過 HTTP 檢查。";
    unsaved(what: Message) =
        "Toolrail withheld the {what}: the store failed, so later calls could not be checked against it",
        "Toolrail 已攔下這個{what}：儲存服務發生錯誤，之後的呼叫將無法與它比對";
    unpinned(predicate: Message) =
        "Toolrail can't check the server's tools: the lock file {predicate}",
        "Toolrail 無法檢查這個伺服器的工具：鎖定檔{predicate}";
    out_of_order(error: Message) =
        "Toolrail stopped the exchange: its host called out of order: {error}",
        "Toolrail 已中止這次請求：主程式的呼叫順序有誤（{error}）";
    closed() =
        "Toolrail stopped the exchange: it ended before the check did",
        "Toolrail 已中止這次請求：連線在檢查完成前就結束了";
    aborted(error: Message) = "Toolrail stopped the exchange: {error}", "Toolrail 已中止這次請求：{error}";

    // What was being read.
    request() = "request", "請求";
    unpacked_request() = "unpacked request", "解壓縮後的請求";
    response() = "response", "回應";
    stream() = "stream", "串流";
    event() = "event", "事件";
    conversation() = "conversation", "對話";
}
