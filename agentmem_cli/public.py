"""Every public type, under the name by which `agentmem_cli` exports it. docs/library.md lists the same."""

from agentmem_cli.backup.api import Backup, BackupPlan, BackupReport
from agentmem_cli.backup.state import BackupStatus
from agentmem_cli.capture.imports import Imported
from agentmem_cli.capture.project_documents import Found as FoundDocuments
from agentmem_cli.capture.transcripts import Stored as StoredSession
from agentmem_cli.clients.messages import Conversation, Message, Origin
from agentmem_cli.codegraph.answers import Edge, GraphInfo, Impact, Reached, Stale, Symbol, SymbolSource
from agentmem_cli.codegraph.answers import Reason as StaleReason
from agentmem_cli.codegraph.api import Code
from agentmem_cli.connections.api import Clients
from agentmem_cli.connections.connect import Connection
from agentmem_cli.connections.doctor import Finding as DoctorFinding
from agentmem_cli.connections.past_conversations import Past as PastConversations
from agentmem_cli.connections.project_files import ProjectFiles
from agentmem_cli.conversations.file_history import FileChange, FileHistory
from agentmem_cli.conversations.outline import Outline, Part
from agentmem_cli.conversations.resume import Resumption
from agentmem_cli.curate.agent_memory import AgentMemory, Cleared
from agentmem_cli.curate.agent_skills import AgentSkills
from agentmem_cli.curate.batches import Batch, FileEdit, Skipped
from agentmem_cli.curate.forget import Forgotten, MaskedSentence
from agentmem_cli.curate.history import Revision
from agentmem_cli.curate.inbox import Inbox
from agentmem_cli.curate.inbox import Item as InboxItem
from agentmem_cli.curate.purge import Purge
from agentmem_cli.curate.related import Related
from agentmem_cli.curate.repeats import Fix as RepeatFix
from agentmem_cli.curate.repeats import Occasion, Repeat
from agentmem_cli.curate.skill_files import SkillFile
from agentmem_cli.curate.skill_versions import SkillVersion
from agentmem_cli.curate.skills import Skills
from agentmem_cli.curate.stored_messages import Period, StoredMessage
from agentmem_cli.curate.usage import ConversationUsage, Delivery, GuardStop, MemoryUsage, Usage
from agentmem_cli.curate.why import CitedText, Provenance
from agentmem_cli.distill.api import Distilling
from agentmem_cli.distill.offer import DistillOffer
from agentmem_cli.distill.prompted.handover import DistillStep
from agentmem_cli.distill.report import Report as DistillReport
from agentmem_cli.distill.report import Usage as ModelUsage
from agentmem_cli.errors import (
    AgentmemError,
    BrokenFileError,
    ConflictError,
    DeniedError,
    MissingExtraError,
    NotFoundError,
    UsageError,
)
from agentmem_cli.index.caches import Index
from agentmem_cli.live.actions import Actions
from agentmem_cli.live.actions import Stop as GuardVerdict
from agentmem_cli.live.api import Live
from agentmem_cli.live.context_window import WindowUsage
from agentmem_cli.live.flush import Flushed
from agentmem_cli.loadout.export import Exported
from agentmem_cli.loadout.render import Loadout, Placed
from agentmem_cli.memory import Memory, Status
from agentmem_cli.search.hits import Hit
from agentmem_cli.team.api import Access, Teams
from agentmem_cli.team.audiences import Reader
from agentmem_cli.team.effects import Effect
from agentmem_cli.team.findings import Finding as CheckFinding
from agentmem_cli.team.propose import Preview, Proposed
from agentmem_cli.team.review import Proposal
from agentmem_cli.team.status import Team
from agentmem_cli.team.sync import Synced
from agentmem_cli.team.trees import File as TeamFile
from agentmem_cli.triggers.action import Action
from agentmem_cli.triggers.fields import When
from agentmem_cli.triggers.table import Entry as TriggerEntry
from agentmem_cli.wiki.api import Wiki
from agentmem_cli.wiki.builder import WikiReport
from agentmem_cli.wiki.link_graph import Links, WikiGraph, WikiNode
from agentmem_cli.wiki.lint import WikiFinding, WikiSource
from agentmem_cli.workspace.access import Audience
from agentmem_cli.workspace.assets import Asset
from agentmem_cli.workspace.change import Change
from agentmem_cli.workspace.root import Workspace
from agentmem_cli.workspace.roster import Member

__all__ = [
    "Access",
    "Action",
    "Actions",
    "AgentMemory",
    "AgentSkills",
    "AgentmemError",
    "Asset",
    "Audience",
    "Backup",
    "BackupPlan",
    "BackupReport",
    "BackupStatus",
    "Batch",
    "BrokenFileError",
    "Change",
    "CheckFinding",
    "CitedText",
    "Cleared",
    "Clients",
    "Code",
    "ConflictError",
    "Connection",
    "Conversation",
    "ConversationUsage",
    "Delivery",
    "DeniedError",
    "DistillOffer",
    "DistillReport",
    "DistillStep",
    "Distilling",
    "DoctorFinding",
    "Edge",
    "Effect",
    "Exported",
    "FileChange",
    "FileEdit",
    "FileHistory",
    "Flushed",
    "Forgotten",
    "FoundDocuments",
    "GraphInfo",
    "GuardStop",
    "GuardVerdict",
    "Hit",
    "Impact",
    "Imported",
    "Inbox",
    "InboxItem",
    "Index",
    "Links",
    "Live",
    "Loadout",
    "MaskedSentence",
    "Member",
    "Memory",
    "MemoryUsage",
    "Message",
    "MissingExtraError",
    "ModelUsage",
    "NotFoundError",
    "Occasion",
    "Origin",
    "Outline",
    "Part",
    "PastConversations",
    "Period",
    "Placed",
    "Preview",
    "ProjectFiles",
    "Proposal",
    "Proposed",
    "Provenance",
    "Purge",
    "Reached",
    "Reader",
    "Related",
    "Repeat",
    "RepeatFix",
    "Resumption",
    "Revision",
    "SkillFile",
    "SkillVersion",
    "Skills",
    "Skipped",
    "Stale",
    "StaleReason",
    "Status",
    "StoredMessage",
    "StoredSession",
    "Symbol",
    "SymbolSource",
    "Synced",
    "Team",
    "TeamFile",
    "Teams",
    "TriggerEntry",
    "Usage",
    "UsageError",
    "When",
    "Wiki",
    "WikiFinding",
    "WikiGraph",
    "WikiNode",
    "WikiReport",
    "WikiSource",
    "WindowUsage",
    "Workspace",
]
