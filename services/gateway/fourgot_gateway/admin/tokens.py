"""For callers that have yet to move to `people`."""

from fourgot_gateway.admin import people

list_tokens, add_token, revoke_token = people.list_people, people.add_program, people.revoke_named_token
