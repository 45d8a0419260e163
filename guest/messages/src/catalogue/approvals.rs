//! How the wait for a person ends.

messages! {
    person_denied() = "a person denied the call", "人工審核未通過";
    nobody_approved() = "nobody approved the call in time", "核准已逾時";
    used_by_another() =
        "another attempt at the same call has used its approval",
        "這項核准已由同一個呼叫的另一次嘗試用掉";
    no_principal() =
        "someone other than its principal must approve it, and the request names no principal",
        "這次呼叫須由本人以外的人核准，但請求中沒有註明本人是誰";
    wrong_people() =
        "the approval is not from the people that the policy requires",
        "核准者不符合政策的規定";
    too_many_pending() =
        "the approver is at its limit of pending requests (status 429)",
        "核准服務的待審數量已達上限（狀態碼 429）";
    too_few_people() = "the approver knows too few people who may approve it", "核准服務中有權核准的人數不足";

    // A model reads these, perhaps as a tool's result, so they state facts and give no orders.
    pending(id: &str) =
        "its approval is pending, as request {id}. Once that is approved, the same call with the same arguments \
         goes through if it is made again",
        "目前等待人工審核中，編號為 {id}。審核通過後，參數相同的呼叫可放行一次";
    pending_at(id: &str, link: &str) =
        "its approval is pending, as request {id} ({link}). Once that is approved, the same call with the same \
         arguments goes through if it is made again",
        "目前等待人工審核中，編號為 {id} ({link})。審核通過後，參數相同的呼叫可放行一次";
}
