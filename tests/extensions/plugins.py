from provalume._project import locate
from provalume.agents.mcp.service import ServerOptions, Service
from provalume.config import user_config


def configure(text):
    user_config.path().parent.mkdir(parents=True, exist_ok=True)
    user_config.path().write_text(text)


def lay_out(folder, code, package="acme"):
    """A package as an installer leaves it."""
    about = folder / f"{package}-1.2.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.2\n")
    (about / "entry_points.txt").write_text("[provalume.extensions]\nacme = acme_plugin\n")
    (folder / "acme_plugin.py").write_text(code)


def call(agent, tool, **arguments):
    return Service(ServerOptions(locate(), agent)).call(tool, arguments)


def texts(results):
    return [it.text for it in results]


def notes(event):
    return " ".join(event.payload["content"].get("extension_notes", ()))


def approve(pv, event):
    pv.record_review(reviewer="operator", approved=True, memory_id=event.event_id, source="human")
