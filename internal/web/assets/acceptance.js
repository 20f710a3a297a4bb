// Marking a false alarm in the baseline, and undoing that. changed hears of each change.

function acceptor(changed) {
  let lastMarked;

  async function reopen(id = lastMarked) {
    if (!id) return;
    try {
      await ask(`${findingEndpoint(id)}/acceptance`, {method: 'DELETE'});
      lastMarked = undefined;
      notify('The finding is open again.');
      await changed(id);
    } catch (error) {
      notify(error.message);
    }
  }

  function mark({finding, accepted}, baseline) {
    const reason = h('input', {id: 'reason', required: '', maxlength: 2000, autocomplete: 'off', value: accepted?.reason});
    const fault = h('p.fault', {role: 'alert'}), confirm = h('button.primary', 'Mark as a false alarm');
    async function submit(event) {
      event.preventDefault();
      confirm.disabled = true;
      try {
        await ask(`${findingEndpoint(finding.id)}/acceptance`, {method: 'PUT', body: {reason: reason.value}});
        lastMarked = finding.id;
        dialog.close();
        notify(`Added to ${baseline}.`, h('button', {click: () => reopen(finding.id)}, 'Undo'));
        await changed();
      } catch (error) {
        fill(fault, error.message);
        confirm.disabled = false;
      }
    }
    const dialog = h('dialog', {'aria-label': 'False alarm', close: () => dialog.remove()}, h('form', {submit},
      h('h2', 'False alarm'), h('p', `${finding.kind} at ${place(finding.location)}`),
      finding.status === 'confirmed' && h('p.fault', 'A run has shown this error.'),
      h('label', {for: 'reason'}, 'Why is it no bug?'), reason, h('p.faint', `It goes into ${baseline}, a file to commit.`), fault,
      h('div.buttons', h('button', {type: 'button', click: () => dialog.close()}, 'Cancel'), confirm)));
    document.body.append(dialog);
    dialog.showModal();
  }

  return {mark, reopen};
}
