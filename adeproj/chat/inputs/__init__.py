"""What a turn needs from a person: approvals and answers, as rows that outlive the runtime that asked."""
