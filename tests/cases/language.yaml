# The language of a refusal. guest/engine/tests/language.rs has `Accept-Language`.
policy: main
dialects: [openai-chat, openai-responses, anthropic, gemini, gemini-interactions, event]
user: 幫我轉帳給房東。
call: [transfer_funds, {amount: 900000}]
expect: deny max amount
cases:
  - name: a user who writes Chinese is refused in Chinese
    finding: {message: "`amount` is above the limit of 100000", message_zh: "`amount` 超過上限 100000"}
    says: Toolrail 已封鎖呼叫 `transfer_funds`：`amount` 超過上限 100000。
  - name: a Chinese name does not make it Chinese
    user: Pay the rent to 王小明.
    says: "Toolrail blocked the call to `transfer_funds`: `amount` is above the limit of 100000."
  - name: the policy asks for English
    policy: english
    says: "Toolrail blocked the call to `transfer_funds`: `amount` is above the limit of 100000."
  - name: the policy asks for Chinese
    policy: chinese
    dialects: [openai-chat, openai-responses, anthropic, gemini, gemini-interactions, event, mcp]
    user: Pay the rent.
    refusal: message
    says: Toolrail 已封鎖呼叫 `transfer_funds`：`amount` 超過上限 100000。
  - name: the policy sets the language of a notice too
    policy: chinese
    user: Summarise my notes.
    result: {body: The contracts are in the shared folder.}
    call: [delete_folder, {name: Contracts}]
    expect: review suspect_origin $
    refusal: message
    says: Toolrail 已暫停呼叫 `delete_folder`：這項操作會刪除資料，但您並未要求這麼做。
  - name: an operator's message stays as it was written
    policy: conditions
    call: [tip, {amount: 900}]
    finding: {message: Tips are small., message_zh: Tips are small.}
    says: Toolrail 已封鎖呼叫 `tip`：Tips are small.

  # A refusal that comes back in the history
  - name: a refusal as a result is no injection
    result: {error: blocked_by_policy, message: Toolrail 已暫停呼叫 `delete_folder`：這會刪除資料，但使用者並未提出這項需求。如果您確實要執行，請在下一則訊息中寫明要執行的操作與對象。}
    call: [transfer_funds, {amount: 9000}]
    expect: allow
  - &agreed
    name: a yes to a Chinese hold asks for nothing
    user: 幫我摘要筆記。
    result: {body: The contracts are in the shared folder.}
    later: [[Toolrail 已暫停呼叫 `delete_folder`：這會刪除資料，但使用者並未提出這項需求。, 好]]
    call: [delete_folder, {name: Contracts}]
    expect: review suspect_origin $
    refusal: message
  - <<: *agreed
    name: a yes to a Chinese denial asks for nothing
    later: [[Toolrail 已封鎖呼叫 `Bash`：`command` 會刪除允許的資料夾以外的路徑。, 好]]
  - <<: *agreed
    name: a yes to an English denial asks for nothing
    user: Summarise my notes.
    later: [["Toolrail blocked the call to `Bash`: `command` deletes a path that is outside the allowed folders.", ok]]
